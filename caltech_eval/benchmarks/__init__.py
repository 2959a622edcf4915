"""One module per benchmark: its procedure, subsets, faults and data sets."""
