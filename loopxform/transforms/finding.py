"""Finds loops from Python, as the options `function`, `loop` and `tag` do for a pass."""

from collections.abc import Sequence

from xdsl.ir import Operation

from ..analysis.choice import Choice, NoSuchLoop, describe
from ..models import Loop, loop_of
from .options import as_tuple
from .transform import current_op


def choice_of(function: object, loop: object, tag: str | None) -> Choice:
    """Names may be given as the IR has them, with their `@`, `%` or `#`."""

    def loop_key(name: str | int) -> str | int:
        bare = str(name).removeprefix("%")
        number = str(name).removeprefix("#")
        return int(number) if number.isdecimal() else bare

    functions = [name.removeprefix("@") for name in as_tuple(function)]
    return Choice(functions, list(map(loop_key, as_tuple(loop))), tag)


def find_loops(
    root: Operation | Loop,
    loop: str | int | Sequence[str | int] | None = None,
    *,
    function: str | Sequence[str] | None = None,
    tag: str | None = None,
) -> list[Loop]:
    """The counted loops in `root` that match, outermost first. Each name must match something."""
    ops = choice_of(function, loop, tag).resolve(_op_of(root))
    return list(filter(None, map(loop_of, ops)))


def find_loop(
    root: Operation | Loop,
    loop: str | int | None = None,
    *,
    function: str | None = None,
    tag: str | None = None,
) -> Loop:
    """The one counted loop in `root` that matches. Raises `NoSuchLoop` for none, or several."""
    ops = choice_of(function, loop, tag).resolve(_op_of(root))
    loops = list(filter(None, map(loop_of, ops)))
    if len(loops) > 1:
        matches = describe(loop.op for loop in loops)
        raise NoSuchLoop(f"{len(loops)} loops match, so give a function or a number: {matches}")
    if not loops:
        raise NoSuchLoop(f"no counted loop matches{', only ' + describe(ops) if ops else ''}")
    return loops[0]


def _op_of(root: Operation | Loop) -> Operation:
    return current_op(root) if isinstance(root, Loop) else root
