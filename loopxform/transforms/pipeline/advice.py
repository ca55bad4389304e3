"""Finds out, by trying, whether `multi-buffer` or `noalias` would let more ops run early."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from xdsl.ir import Operation

from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...rewriting.transform import Request
from ..multi_buffer import MultiBuffer
from ..reordering import copy_in_place

Trial: TypeAlias = Callable[[Operation, Mapping[Operation, int], bool], bool]
"""Says whether a loop, with the stages given to its ops and with `noalias`, gets further."""


def advice(
    loop: Operation, given: Mapping[Operation, int], stages: int, noalias: bool, is_better: Trial
) -> str:
    """Return the text to append to the reason why an op cannot run early."""
    if not noalias and is_better(loop, given, True):
        return "; if the arguments never overlap, use noalias=true"
    remedy = MultiBuffer(factor=stages)
    if isinstance(remedy.plan_op(loop, Request()), Refusal) or not (copy := copy_in_place(loop)):
        return ""
    twins = {
        new: given[old] for old, new in zip(walk(loop), walk(copy), strict=True) if old in given
    }
    (copy,) = remedy(copy)
    for assumption in (x for x in dict.fromkeys((noalias, True)) if is_better(copy, twins, x)):
        factor = f"{{factor={stages}}}" if stages != 2 else ""
        also = "" if assumption == noalias else ", and use noalias=true"
        return f"; try multi-buffer{factor} on this loop first{also}"
    return ""
