"""Compares the runs of two versions, and confirms a difference before it is reported."""
