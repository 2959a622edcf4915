"""Boxes that a program holds in memory."""
