"""Integers, index expressions and edits of IR. Nothing here knows what a model is."""
