"""Text tables, of boxes and of labels alike. `sheet` says how the header and the rows are found."""
