"""A paper's tables, figures and claims from one file. docs/paper.md describes that file."""
