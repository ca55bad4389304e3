"""Lowers affine ops: on request, or because a rewrite left them invalid."""
