"""Recognizes *updates*: the steps of a reduction that is kept in memory, such as `A[i] += x`."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from xdsl.dialects import arith, scf
from xdsl.ir import Operation, SSAValue

from ..ir.arithmetic import predicate_of
from ..ir.traversal import body_ops
from .invariance import is_harmless
from .memory.aliasing import Aliasing
from .memory.effects import Effect, own_effects
from .reductions import may_reassociate, reduction_by

_MOST_OPS_IN_AN_UPDATE = 64


class Update(NamedTuple):
    loads: Sequence[Operation]
    """The loads of the element's old value, which nothing but the update uses."""
    op: Operation
    """The op that computes the new value."""
    kind: Hashable
    """Two updates of one element may run in either order if their kinds are equal."""


def update_by(store: Effect, aliasing: Aliasing) -> Update | None:
    """Return the update that ends with `store`, if there is one."""
    stored = store.access and store.access.stored
    if not stored or not stored.has_one_use() or not isinstance(op := stored.owner, Operation):
        return None
    if isinstance(op, arith.SelectOp | scf.IfOp):
        return _by_choice(store, op, aliasing)
    between: list[Effect] = []
    for earlier in _ops_before(store.op):
        if earlier.regions:
            break
        for effect in own_effects(earlier):
            old = earlier.results[0] if effect.access and not effect.is_write else None
            if (
                old
                and old.get_user_of_unique_use() is op
                and aliasing.elements(effect) == aliasing.elements(store)
            ):
                is_alone = not any(x.is_write and aliasing.may_overlap(store, x) for x in between)
                kind = reduction_by(op, old) if is_alone and may_reassociate(op) else None
                return kind and Update([earlier], op, kind)
            between.append(effect)
    return None


def _ops_before(op: Operation) -> Iterator[Operation]:
    for _ in range(_MOST_OPS_IN_AN_UPDATE):
        if op.prev_op is None:
            return
        yield (op := op.prev_op)


def _by_choice(
    store: Effect, choice: arith.SelectOp | scf.IfOp, aliasing: Aliasing
) -> Update | None:
    """Read an integer min or max that is written as `A[i] = A[i] < x ? A[i] : x`.

    C's usual `min` and `max` macros evaluate their arguments twice, so the arms may compute the
    compared values again.
    """
    test = choice.cond.owner
    if not isinstance(test, arith.CmpiOp) or not test.result.has_one_use():
        return None
    if len(choice.results) != 1:
        return None
    ends = [end for region in choice.regions if (end := region.block.last_op)]
    arms = [end.operands[0] for end in ends] or choice.operands[1:]
    numbers, predicate = _Numbering(aliasing), predicate_of(test)
    if predicate in ("eq", "ne"):
        return None
    if not numbers.read(store.op, choice):
        return None
    compared, chosen = ([numbers.of(x) for x in pair] for pair in (test.operands, arms))
    old = numbers.of(aliasing.elements(store))
    if sorted(compared) != sorted(chosen) or compared.count(old) != 1:
        return None
    loaded = {x for x in (*test.operands, *arms) if numbers.of(x) == old}
    if any(use.operation not in (test, choice, *ends) for x in loaded for use in x.uses):
        return None
    takes_less = predicate.endswith(("lt", "le")) == (compared == chosen)
    extreme = {
        (True, "s"): arith.MinSIOp,
        (True, "u"): arith.MinUIOp,
        (False, "s"): arith.MaxSIOp,
        (False, "u"): arith.MaxUIOp,
    }[takes_less, predicate[0]]
    kind = reduction_by(extreme.create(result_types=choice.result_types))
    loads = [x.owner for x in loaded if isinstance(x.owner, Operation)]
    # A branch on poison is undefined, so it must not move after an op that may store poison.
    return kind and Update(loads, choice, (kind, scf.IfOp) if ends else kind)


class _Numbering:
    """Gives the same number to values that are sure to be equal, such as loads of one element."""

    def __init__(self, aliasing: Aliasing) -> None:
        self._aliasing, self._numbers = aliasing, dict[Hashable, int]()

    def of(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def read(self, store: Operation, choice: Operation) -> bool:
        """Number the ops since the last write before `store`, and those in the arms of `choice`.

        Return whether both arms are safe to run, because a new order may take the other one.
        """
        ops: list[Operation] = []
        for op in _ops_before(store):
            inside = (x for region in op.regions for x in body_ops(region.block))
            parts = [*islice(inside, _MOST_OPS_IN_AN_UPDATE), op] if op is choice else [op]
            plain = (x for x in parts if x is not choice)
            if len(parts) > _MOST_OPS_IN_AN_UPDATE or any(map(_may_write, plain)):
                break
            ops[:0] = parts
        for op in ops:
            if op.parent_op() is choice and not is_harmless(op) and not self._loads_again(op):
                return False
            self._number(op)
        return True

    def _loads_again(self, op: Operation) -> bool:
        return any(
            x.access and self._aliasing.elements(x) in self._numbers for x in own_effects(op)
        )

    def _number(self, op: Operation) -> None:
        if len(op.results) != 1:
            return
        result: SSAValue = op.results[0]
        if is_harmless(op) and op.name.startswith("arith."):
            settings = frozenset((op.attributes | op.properties).items())
            key = (op.name, settings, result.type, *map(self.of, op.operands))
            self._numbers[result] = self.of(key)
        for load in (effect for effect in own_effects(op) if effect.access):
            self._numbers[result] = self.of(self._aliasing.elements(load))


def _may_write(op: Operation) -> bool:
    return bool(op.regions) or any(effect.is_write for effect in own_effects(op))
