"""Describes the processor that the cost model assumes."""

from dataclasses import dataclass

from ...rewriting.options import Options


@dataclass(frozen=True, kw_only=True)
class Target(Options):
    """One core of a CPU. The defaults fit x86-64 with AVX2, as LLVM compiles for it."""

    vector_bytes: int = 32
    """The width of a vector register, in bytes."""
    registers: int = 16
    """The number of vector registers."""
    first_cache: int = 32 << 10
    """The size of the first-level data cache, in bytes."""
    cache: int = 1 << 20
    """The size of the cache, in bytes, that the data of one tile should fit in."""
    threads: bool = False
    """Whether several such cores share the work, through one level of parallel loops per nest."""
