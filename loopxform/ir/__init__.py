"""Integers, index expressions and edits of the IR. Nothing here depends on the models of ops."""
