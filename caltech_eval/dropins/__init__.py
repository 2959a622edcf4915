"""The replaced tools' folder layouts, signatures and output files."""
