"""Runs one version of a program on one set of inputs. What each op does is in `semantics/`."""
