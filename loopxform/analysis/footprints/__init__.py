"""Finds the *footprint* of one iteration of a loop: the part of each buffer that it accesses.

    iteration.py    which values are fixed while one iteration runs, and the ranges of inner loops
    distances.py    how far apart two expressions can be
    accesses.py     the elements that one op accesses in one iteration
    windows.py      a box of constant size around the accesses to one buffer
    parts.py        the boxes within a window that have to be copied
    tile_loops.py   recognises the loops that step from tile to tile

The analysis needs no solver. A value that is fixed in the iteration may be anything, such as the
origin of a tile that a coalesced loop computes by division.
"""
