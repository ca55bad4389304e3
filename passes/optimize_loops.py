"""`optimize-loops`: see `docs/optimize-loops.md`."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from loopxform.analysis.aliasing import has_overlapping_arguments
from loopxform.analysis.numbering import OpNamer, enclosing_symbol
from loopxform.driver.overlap import held_back
from loopxform.driver.passes import PatternPass
from loopxform.driver.patterns import AimedPattern
from loopxform.driver.remarks import Remarks
from loopxform.driver.runs import Targets
from loopxform.models.registry import is_loop
from loopxform.transforms.distribute import Distribute
from loopxform.transforms.hoist import Hoist
from loopxform.transforms.interchange import Interchange
from loopxform.transforms.jam import UnrollAndJam
from loopxform.transforms.optimize import Optimize, why_nothing_pays, why_too_large
from loopxform.transforms.optimize.search import Search
from loopxform.transforms.optimize.steps import Nest, Step
from loopxform.transforms.options import as_tuple
from loopxform.transforms.scalar_replace import ReplaceScalars
from loopxform.transforms.tile import Tile
from loopxform.transforms.unroll import Unroll

__all__ = ["OptimizeLoops", "OptimizeLoopsPass"]

_ESCAPES = str.maketrans({x: f"\\{y}" for x, y in zip('"\\\n\f\v\r', '"\\nfvr', strict=True)})
_PASS_NAMES: dict[type, str] = {
    Distribute: "distribute",
    Hoist: "hoist-invariants",
    Interchange: "interchange",
    ReplaceScalars: "scalar-replace",
    Tile: "tile",
    Unroll: "unroll",
    UnrollAndJam: "unroll-and-jam",
}


@dataclass(frozen=True, kw_only=True)
class OptimizeLoops(Optimize, AimedPattern):
    """On the first nest of a function, optimises them all, from the last to the first.

    In that order, the numbers in a nest's pipeline hold both in the input and after the others.
    """

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not is_loop(op):
            return
        targets = self.targets(op, rewriter)
        if op in targets.settled or not targets.admits(op):
            return
        function, namer = enclosing_symbol(op), OpNamer()
        roots = [(root, namer.number(root) or 1) for root in _roots(function, targets)]
        for root, number in reversed(roots):
            nest = Nest([root], rewriter)
            self._optimize(root, nest, partial(_spelt, function, number))
            targets.settled.update(nest.loops())

    def _optimize(self, root: Operation, nest: Nest, spell: Callable[[Step], str]) -> None:
        if reason := why_too_large(root):
            self.declined(root, f"not optimized: {reason}")
            return
        if self.remarks is None:
            self._optimize_quietly(root, nest)
            return
        name, best, best_gain = self.remarks.name(root), nest, 1.0
        if not self.noalias:
            with nest.trial() as best:
                best_gain = Search(best, True, self.cache).run()
        gain = Search(nest, self.noalias, self.cache).run()
        pipeline = ",".join(map(spell, nest.steps))
        text = f"-p {shlex.quote(pipeline)}" if pipeline else "left as it is"
        if _kinds(best.steps) != _kinds(nest.steps):
            text += f"; noalias=true would take {', '.join(dict.fromkeys(_kinds(best.steps)))}"
            if best_gain >= 1.1 * gain:
                text += f", for an estimated {best_gain / gain:.1f} times the speed"
        elif nest.refusal and {"scalar-replace", "hoist-invariants"}.issuperset(_kinds(nest.steps)):
            text += f"; {nest.refusal}"
        elif not pipeline:
            text += f"; {why_nothing_pays(root)}"
        self.remarks.add(f"{name}: {text}")

    def _optimize_quietly(self, root: Operation, nest: Nest) -> None:
        held, best = None if self.noalias else held_back(), nest
        if held is not None and has_overlapping_arguments(root) and held.allows_search():
            with nest.trial() as best:
                Search(best, True, self.cache).run()
        function = enclosing_symbol(root)
        Search(nest, self.noalias, self.cache).run()
        if held is not None and _kinds(best.steps) != _kinds(nest.steps):
            held.add(function)


def _roots(op: Operation, targets: Targets) -> Iterator[Operation]:
    for inner in (x for region in op.regions for block in region.blocks for x in block.ops):
        if is_loop(inner) and targets.admits(inner):
            yield inner
        elif inner.get_attr_or_prop("sym_name") is None:
            yield from _roots(inner, targets)


def _kinds(steps: Sequence[Step]) -> list[str]:
    return [_PASS_NAMES[type(step.transform)] for step in steps]


def _spelt(function: Operation, first_number: int, step: Step) -> str:
    """As `-p` takes it."""
    name, transform = function.get_attr_or_prop("sym_name"), step.transform
    options = (
        [f'function="{name.data.translate(_ESCAPES)}"'] if isinstance(name, StringAttr) else []
    )
    options.append(f"loop={first_number + step.position}")
    for field in fields(transform):
        if (value := getattr(transform, field.name)) and field.name != "max_trips":
            options.append(f"{field.name}={','.join(map(str, as_tuple(value))).lower()}")
    return f"{_PASS_NAMES[type(transform)]}{{{' '.join(options)}}}"


@dataclass(frozen=True, kw_only=True)
class OptimizeLoopsPass(Optimize, PatternPass):
    """Picks a schedule for each nest, and applies it."""

    name = "optimize-loops"

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [OptimizeLoops(noalias=self.noalias, cache=self.cache, remarks=remarks, **self.aim)]
