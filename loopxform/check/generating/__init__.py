"""Generates the inputs of each run: its arguments, its sizes and the contents of its memory."""
