"""Finds the loops that a user selected by function, name, number or tag."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import BlockArgument, Operation
from xdsl.utils.exceptions import PassFailedException

from ..ir.traversal import walk
from ..models import Loop, loop_of
from ..models.registry import is_loop
from .naming import OpNamer
from .options import as_tuple
from .tracking import current_op

_MOST_LISTED = 12


class NoSuchLoop(PassFailedException, LookupError):
    """A selection of loops matches nothing, or matches several loops where one is required."""


@dataclass(frozen=True)
class Choice:
    """A selection of loops. A loop is selected if it meets every criterion that is given."""

    functions: Sequence[str] = ()
    loops: Sequence[str | int] = ()
    tag: str | None = None

    @property
    def names_loops(self) -> bool:
        return bool(self.loops) or self.tag is not None

    def covers(self, op: Operation) -> bool:
        """Return whether `op` is in one of the selected functions."""
        return not self.functions or any(name in self.functions for name in _names_around(op))

    def resolve(self, root: Operation) -> list[Operation]:
        """Return the selected loops in `root`. Raise `NoSuchLoop` if a name matches nothing."""
        self._check_functions(root)
        name = OpNamer()
        there = [op for op in walk(root) if is_loop(op) and self.covers(op)]
        where = f" in {_listed(map(_symbol, self.functions))}" if self.functions else ""
        if self.tag is not None:
            tagged = [op for op in there if self.tag in op.attributes]
            if not tagged:
                tags = dict.fromkeys(repr(tag) for op in there for tag in op.attributes)
                known = (
                    f"their attributes are {_listed(tags)}"
                    if tags
                    else "the loops have no attributes"
                )
                raise NoSuchLoop(f"no loop{where} has the attribute {self.tag!r}; {known}")
            there, where = tagged, f"{where} with the attribute {self.tag!r}"
        if not self.loops:
            return there
        keys = {op: [name.number(op), *(x.name_hint for x in _indices(op))] for op in there}
        for wanted in self.loops:
            if not any(wanted in found for found in keys.values()):
                shown = f"#{wanted}" if isinstance(wanted, int) else repr(wanted)
                known = f"the loops are {describe(there)}" if there else "there are none"
                raise NoSuchLoop(f"there is no loop {shown}{where}{_advice(wanted)}; {known}")
        return [op for op in there if any(wanted in keys[op] for wanted in self.loops)]

    def _check_functions(self, root: Operation) -> None:
        if not self.functions:
            return
        inside = (_name(op) for op in walk(root) if op.regions)
        known = dict.fromkeys(filter(None, [*_names_around(root), *inside]))
        for wanted in self.functions:
            if wanted not in known:
                names = _listed(map(_symbol, known))
                others = f"the functions are {names}" if known else "there are none"
                raise NoSuchLoop(f"there is no function {_symbol(wanted)}; {others}")


def describe(loops: Iterable[Operation]) -> str:
    return _listed(map(OpNamer(), loops))


def _advice(wanted: str | int) -> str:
    stem, _, suffix = str(wanted).rpartition("_")
    if stem and suffix.isdigit():
        return f" (xDSL drops a suffix such as _{suffix} from a name, so give the loop's number)"
    return ""


def _indices(op: Operation) -> Sequence[BlockArgument]:
    if loop := loop_of(op):
        return loop.induction_variables
    # Any argument of a while loop may be its counter.
    return [x for region in op.regions for block in region.blocks for x in block.args]


def _name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def _names_around(op: Operation | None) -> Iterator[str]:
    while op is not None:
        if name := _name(op):
            yield name
        op = op.parent_op()


def _symbol(name: str) -> str:
    return str(SymbolRefAttr(name))


def _listed(items: Iterable[str]) -> str:
    remaining = iter(items)
    shown, more = ", ".join(islice(remaining, _MOST_LISTED)), sum(1 for _ in remaining)
    return f"{shown} and {more} more" if more else shown


def choice_of(function: object, loop: object, tag: str | None) -> Choice:
    """Return the selection for these options. A name may start with its `@`, `%` or `#`."""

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
    """Return the counted loops in `root` that meet every criterion that is given.

    Args:
        root: The module, function or loop to search.
        loop: Names of induction variables, such as "i", or loop numbers as remarks give them.
        function: The names of the functions to search.
        tag: The name of an attribute that the loops must have.

    Returns:
        The loops in the order in which they are printed, so outer loops come first.

    Raises:
        NoSuchLoop: One of the names, numbers or the tag matches nothing.
    """
    ops = choice_of(function, loop, tag).resolve(_op_of(root))
    return list(filter(None, map(loop_of, ops)))


def find_loop(
    root: Operation | Loop,
    loop: str | int | None = None,
    *,
    function: str | None = None,
    tag: str | None = None,
) -> Loop:
    """Return the one counted loop in `root` that meets every criterion that is given.

    Args:
        root: The module, function or loop to search.
        loop: The name of an induction variable, such as "i", or a loop number as remarks give it.
        function: The name of the function to search.
        tag: The name of an attribute that the loop must have.

    Returns:
        The loop, which can be passed to any transform.

    Raises:
        NoSuchLoop: No counted loop matches, or more than one does.
    """
    ops = choice_of(function, loop, tag).resolve(_op_of(root))
    loops = list(filter(None, map(loop_of, ops)))
    if len(loops) > 1:
        matches = describe(loop.op for loop in loops)
        raise NoSuchLoop(f"{len(loops)} loops match, so give a function or a number: {matches}")
    if not loops:
        others = f"; the loops that match are not counted: {describe(ops)}" if ops else ""
        raise NoSuchLoop(f"no counted loop matches{others}")
    return loops[0]


def _op_of(root: Operation | Loop) -> Operation:
    return current_op(root) if isinstance(root, Loop) else root
