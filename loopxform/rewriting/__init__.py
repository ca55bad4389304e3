"""The building blocks of transforms. The transforms themselves are in `loopxform/transforms`.

transform.py, options.py   the `Transform` base class, and the checks on its options
factors.py                 takes a transform's factor from an attribute of each loop
applying.py                applies a transform, once or repeatedly
selection.py, naming.py    find the loops that a user selects, and name loops in remarks
tracking.py                follows a loop through rewrites
building.py, new_band.py   build and copy one loop, or a perfect nest
skewed_band.py             computes the loops of a skewed nest
tiled_band.py              computes the loops of a tiled nest
time_tiles.py              tiles a time loop together with the nests in it
imperfect_nest.py          interchanges the two loops of an imperfect nest
row_storage.py             keeps a value for each iteration of a loop in a temporary array
jamming.py                 emits the copies of a body for unroll-and-jam
cutting.py, folding.py     split a loop's range in two, and fold the conditions this decides
cut_points.py              plans such a split at any loop-invariant point
last_iteration.py          splits the last iteration off a loop
subviews.py                builds a view of a part of a buffer
guards.py                  runs ops only if a loop has at least one iteration
speculation.py             makes the bounds of an inner loop safe to use outside its nest
regrouping.py              reorders a reduction
versions.py, sizes.py      keep the original nest beside a new one, and bound the sizes of a nest
"""
