"""What transforms are made of. The transforms themselves are in `loopxform/transforms`.

transform.py, options.py   the `Transform` base class, and the checks on its options
applying.py                applies a transform, once or repeatedly
selection.py, naming.py    find the loops that a user names, and name loops in remarks
tracking.py                follows a loop through rewrites
building.py, new_band.py   build and copy one loop, or a perfect nest
cutting.py, folding.py     cut a loop's range in two, and fold the tests that this decides
guards.py, speculation.py  run ops only if a loop runs, or make its bounds safe to use early
regrouping.py              reorder a reduction
"""
