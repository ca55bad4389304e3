"""Keeps iter_args in memory instead. See `docs/passes/demote-iter-args.md`.

An iter_arg borrows an element that a later store overwrites anyway, so nothing is allocated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for
from ..analysis.invariance import invariant_ops, is_harmless
from ..analysis.memory.aliasing import Aliasing, decide
from ..analysis.memory.effects import Effect, effects_of, may_not_return, own_effects
from ..ir.builder import Emitter
from ..ir.editing import block_like, move_ops
from ..ir.expressions import IndexExpr
from ..ir.names import counted, name_of
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, is_defined_in
from ..lowering.edit import why_results_must_stay
from ..models import Loop, LoopBuilder, Slot
from ..models.branches import take_arm
from ..models.loop_like import loop_name
from ..models.memory import is_plain_access, load_like, store_like
from ..models.registry import access_of, as_loop, loops_around
from ..rewriting.building import close_loop, erase_unused, move_body
from ..rewriting.guards import guard_around
from ..rewriting.transform import Request, Transform

MOST_OPS_AWAY = 256
"""How far from the loop a store is looked for, so that a long block takes linear time."""


@dataclass(frozen=True)
class Home:
    """The element in which an iter_arg is kept."""

    store: Operation
    """The store after the loop that overwrites the element."""
    stores_result: bool
    computation: Sequence[Operation]
    """The ops after the loop that compute the address."""
    holds_init: bool


@dataclass(frozen=True)
class Plan:
    loop: Loop
    builder: LoopBuilder
    homes: dict[Slot, Home]
    guard: Operation | None


@dataclass(frozen=True, kw_only=True)
class Demote(Transform[Plan]):
    verb = "demoted"
    skips_fallbacks = True
    repeats = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if loop.is_parallel or not loop.slots:
            return Refusal("it has no iter_args", is_obvious=True)
        if isinstance(builder := builder_for(loop, loop.ranges), Refusal):
            return builder
        if refusal := why_results_must_stay(loop.op):
            return refusal
        if may_not_return(loop.op):
            return Refusal(
                "it may not return, and would then leave a partial result in memory",
                kind="side-effect",
            )
        homes = decide(loop.op, self.noalias, lambda aliasing: _homes(loop, aliasing))
        return (
            homes if isinstance(homes, Refusal) else Plan(loop, builder, homes, guard_around(loop))
        )

    def describe(self, plan: Plan) -> str:
        return f"demoted {counted(len(plan.homes), 'iter_arg')} to memory"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        loop, homes, block = plan.loop, plan.homes, plan.loop.op.parent
        computation = dict.fromkeys(op for home in homes.values() for op in home.computation)
        move_ops(edit.rewriter, computation, edit.point)
        for slot, home in homes.items():
            if not home.holds_init:
                edit.insert(store_like(home.store, slot.init))
        new = _without_demoted(edit, plan)
        after, kept = edit.at(InsertPoint.after(new)), iter(new.results)
        results = [_load(after, homes[x]) if x in homes else next(kept) for x in loop.slots]
        edit.replace(loop.op, results)
        for slot, result in zip(loop.slots, results, strict=True):
            if slot in homes and homes[slot].stores_result:
                edit.rewriter.erase(homes[slot].store)
            if slot in homes:
                _erase_unused_load(edit, result)
                _erase_unused_load(edit, slot.init)
        if plan.guard and block and body_ops(block) == [new]:
            test, scope = plan.guard.operands[:], plan.guard.parent_op()
            take_arm(edit.before(plan.guard), plan.guard, holds=True)
            erase_unused(edit, test, scope or new)
        return [new]


def _without_demoted(edit: Emitter, plan: Plan) -> Operation:
    loop, homes = plan.loop, plan.homes
    kept = [slot for slot in loop.slots if slot not in homes]
    body = block_like([*loop.induction_variables, *(slot.iter_arg for slot in kept)])
    inside, arguments = edit.at(InsertPoint.at_end(body)), iter(body.args)
    indices = list(islice(arguments, len(loop.ranges)))
    carried = [_load(inside, homes[x]) if x in homes else next(arguments) for x in loop.slots]
    yielded = dict(zip(loop.slots, move_body(inside, loop, [*indices, *carried]), strict=True))
    for slot, home in homes.items():
        inside.insert(store_like(home.store, yielded[slot]))
    inits = [slot.init for slot in kept]
    return close_loop(
        edit, plan.builder, loop, loop.ranges, inits, body, [yielded[x] for x in kept]
    )


def _load(edit: Emitter, home: Home) -> SSAValue:
    return edit.insert(load_like(home.store)).results[0]


def _erase_unused_load(edit: Emitter, value: SSAValue) -> None:
    op = value.owner
    if isinstance(op, Operation) and op.parent and access_of(op) and value.first_use is None:
        edit.rewriter.erase(op)


def _homes(loop: Loop, aliasing: Aliasing) -> dict[Slot, Home] | Refusal:
    free, obstacle = dict[Effect, list[Operation]](), None
    earlier = list(effects_of(loop.op))
    types = {slot.result.type for slot in loop.slots}
    after = _ops_after(loop.op)
    for op in after:
        effects = list(effects_of(op))
        if is_plain_access(op) and not op.results and op.operands[0].type in types:
            (store,), computation = effects, _computation(op, loop.op, after)
            if other := next((x for x in earlier if aliasing.may_overlap(store, x)), None):
                reason = f"{other} may access the element that {store} overwrites later"
                obstacle = obstacle or Refusal(reason, (other.op, op), kind="dependence")
            elif shared := _parallel_loop_that_shares(op):
                reason = f"the iterations of {loop_name(shared)} would share the element of {store}"
                obstacle = obstacle or Refusal(reason, (shared.op, op), kind="dependence")
            elif computation is not None:
                free[store] = computation
        earlier += effects
    homes, around = dict[Slot, Home](), loops_around(loop.op)
    for slot in sorted(loop.slots, key=lambda x: not any(_stores(y, x) for y in free)):
        # An element that all iterations of the next loop out share would make them dependent.
        fitting = (x for x in free if x.op.operands[0].type == slot.result.type)
        store = max(fitting, key=lambda x: (_varies(x, around), _stores(x, slot)), default=None)
        if store:
            holds_init = _holds(store, slot.init, loop, aliasing)
            homes[slot] = Home(store.op, _stores(store, slot), free.pop(store), holds_init)
    name = name_of(loop.slots[0].iter_arg, "its iter_arg")
    missing = f"no later store writes a value of the type of {name} to an address that is known"
    missing += " before the loop"
    return homes or obstacle or Refusal(missing, kind="carried-value")


def _ops_after(loop: Operation) -> list[Operation]:
    """Return the ops after `loop` that are certain to run."""
    ops: list[Operation] = []
    while (op := (ops[-1] if ops else loop).next_op) and len(ops) < MOST_OPS_AWAY:
        if may_not_return(op):
            break
        ops.append(op)
    return ops


def _computation(
    store: Operation, loop: Operation, after: Sequence[Operation]
) -> list[Operation] | None:
    """Return the ops after `loop` that the address needs, or None if they cannot move before it."""
    needed, ops = set(store.operands[1:]), list[Operation]()
    for op in reversed([loop, *after]):
        if needed.intersection(op.results):
            if not is_harmless(op):
                return None
            needed.update(op.operands)
            ops.append(op)
    return ops[::-1]


def _parallel_loop_that_shares(store: Operation) -> Loop | None:
    """Threads that all set one flag to the same value do no harm, until they keep sums in it."""
    parallel = (x for x in loops_around(store) if x.is_parallel)
    return next((x for x in parallel if invariant_ops(store.operands[1:], x.op) is not None), None)


def _stores(store: Effect, slot: Slot) -> bool:
    return store.op.operands[0] is slot.result


def _varies(store: Effect, around: Sequence[Loop]) -> bool:
    assert store.access is not None
    values = (x for each in store.access.subscripts for x in IndexExpr.of(each).values())
    return bool(around) and any(is_defined_in(x, around[-1].op) for x in values)


def _holds(store: Effect, value: SSAValue, loop: Loop, aliasing: Aliasing) -> bool:
    """Return whether the element of `store` is known to hold `value` when `loop` starts."""
    for op in islice(_ops_before(loop), MOST_OPS_AWAY):
        for effect in own_effects(op):
            if effect.access and aliasing.elements(effect) == aliasing.elements(store):
                return value is (effect.access.stored or op.results[0])
        if any(x.is_write and aliasing.may_overlap(store, x) for x in effects_of(op)):
            break
    return False


def _ops_before(loop: Loop) -> Iterator[Operation]:
    for op in (loop.op, guard_around(loop)):
        while op and (op := op.prev_op):
            yield op


def demote_iter_args(loop: Loop | Operation, *, noalias: bool = False) -> Loop:
    """Keep the iter_args of a loop and its inner loops in memory, which undoes `scalar_replace`.

    Each iter_arg borrows an element that a store after the loop overwrites:

        %sum = for %k iter_args(%s = %zero) {    becomes    %C[%i] = %zero
          yield %s + f(%k)                                  for %k {
        }                                                     %C[%i] = %C[%i] + f(%k)
        %C[%i] = %sum                                       }

    Args:
        loop: The outermost loop to work on.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        The loop.

    Raises:
        Refused: No iter_arg has an element that it can borrow.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop(Demote(noalias=noalias)(loop)[0])
