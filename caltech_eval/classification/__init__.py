"""Scores of a classifier. docs/classification.md states how its files are understood."""
