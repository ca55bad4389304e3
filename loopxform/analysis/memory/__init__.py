"""Finds what each op reads and writes, and which accesses may overlap. See `docs/memory.md`.

effects.py          the reads and writes of an op, including a call
buffers.py          the buffer behind a view, and whether two buffers may overlap
rotation.py         buffers that a loop permutes through its iter_args
tested.py           buffers that a run-time test has shown to be apart
elements.py         the box of elements that an access covers
flat_subscripts.py  subscripts that multiply or divide by a run-time size
aliasing.py         puts these together, for two accesses
"""
