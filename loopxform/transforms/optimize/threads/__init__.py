"""Gives a nest one level of parallel loops, for the option `threads`.

strips.py    before the search: keeps an outer loop for threads in a nest that would have none
levels.py    after the search: chooses the loops, and makes them parallel
merging.py   shapes the range of a parallel loop so that threads can share it well
loops.py     the questions that these ask about a loop
work.py      whether a loop has enough work for threads
"""

from .levels import Threads
from .strips import cut_into_strips

__all__ = ["Threads", "cut_into_strips"]
