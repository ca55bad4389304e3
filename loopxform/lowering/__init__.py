"""Lowers affine ops, either on request or because a rewrite has made them invalid."""
