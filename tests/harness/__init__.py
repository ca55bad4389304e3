"""Helpers that the tests share to read, transform and run a program."""
