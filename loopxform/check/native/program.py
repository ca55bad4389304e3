"""One version of a module, which is compiled when it is first run. Each run is a process."""

import errno
import resource
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from xdsl.context import Context
from xdsl.dialects.builtin import MemRefType, ModuleOp, TensorType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ..generating.inputs import Inputs
from ..reporting import causes
from ..running.machine import Overflow
from ..running.program import Program, Run
from ..running.state import State
from ..running.values import Aborted, OutOfFuel, Stop, Undefined, Unsupported
from .arena import MOST_BYTES, Arena, Ending, Region
from .building import Executable
from .checks import Site
from .memory import GARBAGE, arena_for

UNLIMITED = 1 << 62
_OPS_PER_ITERATION = 5
"""Native code counts iterations and not ops. This converts them to fuel."""


@dataclass(frozen=True)
class NativeRun(Run):
    executable: Executable
    arena: Arena | None
    """The memory after the run, or None if there was not enough to start it."""
    seconds: float = 0
    unspecified: str | None = None
    """The name of an op that gave poison, or showed the bits of a NaN."""


class PastAnExtent(Undefined):
    def __init__(self, site: Site, position: int | None, index: int, size: int) -> None:
        """`position` is that of the memref among the arguments, if it is known to be one."""
        super().__init__(site.fault.format(index=index, size=size))
        self.axis, self.position, self.index, self.size = site.axis or 0, position, index, size


class OutsideABuffer(Undefined):
    def __init__(self, verb: str, region: Region, is_after: bool) -> None:
        where = "past the end" if is_after else "before the start"
        super().__init__(f"it {verb} memory {where} of {region.name}")
        self.region, self.is_after = region, is_after


class Wraps(Undefined):
    """A loop's last increment overflows, so MLIR's lowering does not end it where it should."""


def processor_time() -> float:
    """Return the seconds that this process and its finished children have used."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _bufferized(type: Attribute) -> Attribute:
    return MemRefType(type.element_type, type.shape) if isa(type, TensorType) else type


class NativeProgram(Program):
    def __init__(
        self, module: ModuleOp, overflow: Overflow, ctx: Context, folder: Path, original: ModuleOp
    ) -> None:
        """`module` is `original` or a new version of it. The executables go into `folder`."""
        super().__init__(module, overflow)
        self._ctx, self._folder, self._is_original = ctx, folder, module is original
        self._built: dict[tuple[str, ...], Executable | Unsupported] = {}

    def least_ops(self, name: str) -> int:
        """Return 0, because time limits a native run, and fuel does not."""
        return 0

    def executable(self, name: str) -> tuple[Executable, int]:
        """Return an executable that can run the function `name`, and the function's number in it.

        All functions share one, unless some function cannot be compiled.
        """
        for names in (tuple(self.entries), (name,)):
            if names not in self._built:
                regions = [self.entries[x].region for x in names]
                file = Path(mkdtemp(dir=self._folder), "program")
                try:
                    self._built[names] = Executable(
                        self._ctx, regions, self.globals(True), file, self._is_original
                    )
                except Unsupported as reason:
                    self._built[names] = reason
            if isinstance(built := self._built[names], Executable):
                return built, names.index(name)
        raise Unsupported(str(self._built[name,]))

    def run_natively(
        self, name: str, inputs: Inputs, names: Sequence[str], fuel: int, seconds: float
    ) -> NativeRun:
        """Do what `run` does, in a process that may use `seconds` of processor time."""
        (executable, entry), state = self.executable(name), State(inputs, self.globals(True))
        types = map(_bufferized, self.entries[name].argument_types)
        arguments = list(zip(names, types, strict=True))
        try:
            arena = arena_for(executable, state.definitions, arguments, inputs)
        except OutOfFuel as stop:
            return NativeRun((), state, 0, stop, executable, None)
        control = arena.control
        control.entry, control.fuel = entry, min(fuel // _OPS_PER_ITERATION, UNLIMITED)
        control.microseconds, control.memory = max(int(seconds * 1e6), 1), MOST_BYTES
        control.garbage, control.rounding = GARBAGE[inputs.garbage], inputs.rounding
        control.seed, control.effects_write = inputs.seed, inputs.effects_write
        control.last_effect = inputs.last_effect or 0
        start = processor_time()
        # The process limits its own time, and cannot block, as it makes no external calls.
        silent = subprocess.DEVNULL
        done = subprocess.run([executable.file], stdin=arena.file, stdout=silent, stderr=silent)
        arena.close()
        if done.returncode > 0:
            raise OSError(errno.ENOMEM, "a compiled program could not map its memory")
        used = processor_time() - start
        marks = zip(executable.marks, arena.marks, strict=True)
        state.entered = {covered for covered, is_set in marks if is_set}
        state.used_seed = bool(control.used_seed or state.definitions)
        stop = _stop(arena, executable, entry, seconds, -done.returncode)
        unspecified = executable.site(control.unspecified).fault or None
        ops = _OPS_PER_ITERATION * (control.work + 1)
        return NativeRun((), state, ops, stop, executable, arena, used, unspecified)


def _stop(
    arena: Arena, executable: Executable, entry: int, seconds: float, killer: int
) -> Stop | None:
    control = arena.control
    match Ending(control.stop):
        case Ending.RETURNED:
            return _overrun(arena)
        case Ending.ABORTED:
            return _overrun(arena) or Aborted()
        case Ending.UNDEFINED:
            site = executable.site(control.site)
            if site.axis is None:
                return Undefined(site.fault)
            function, position = site.argument or ("", None)
            is_ours = function == executable.entries[entry]
            return PastAnExtent(site, position if is_ours else None, control.index, control.size)
        case Ending.WRAPPED:
            return Wraps("the last increment of a loop overflows")
        case Ending.CRASHED:
            if control.index == signal.SIGSEGV and (region := arena.region_near(control.size)):
                offset = region.offset_of(control.size)
                if region.low <= offset < region.high:
                    return Undefined(f"it writes to the constant {region.name}")
                return OutsideABuffer("accesses", region, offset >= region.high)
            return Undefined(f"it crashes with {signal.Signals(control.index).name}")
        case Ending.OVERRAN:
            return Undefined("it writes outside an allocation")
        case Ending.FREED:
            return Undefined("it frees, returns or passes on memory that is not allocated")
        case Ending.FUEL:
            if control.fuel >= UNLIMITED // _OPS_PER_ITERATION:
                return OutOfFuel(causes.not_native("more iterations than any run can make"))
            return OutOfFuel("more iterations than the fuel allows; try a larger --fuel")
        case Ending.EVENTS:
            return OutOfFuel(causes.not_native("more than 200,000 external calls"))
        case Ending.TIME:
            return OutOfFuel(f"more than {seconds:.3g} s; try a larger --timeout")
        case Ending.MEMORY:
            return OutOfFuel(
                causes.not_native(f"more than {MOST_BYTES >> 30} GiB of memory, or 1 GiB of stack")
            )
        case Ending.KILLED:
            return OutOfFuel(
                causes.not_native(f"more than the system allows (signal {killer} ended it)")
            )


def _overrun(arena: Arena) -> Undefined | None:
    for region in arena.regions:
        for is_after, margin in enumerate(arena.margins(region)):
            if bytes(margin).strip(bytes([arena.control.garbage])):
                return OutsideABuffer("writes", region, bool(is_after))
    return None
