"""`optimize-loops`: see `docs/optimize-loops.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.utils.arg_spec import ArgSpec

from loopxform.analysis.numbering import OpNamer, enclosing_symbol
from loopxform.driver.passes import PatternPass
from loopxform.driver.patterns import AimedPattern
from loopxform.driver.remarks import Remarks
from loopxform.driver.runs import Targets
from loopxform.models.registry import is_loop
from loopxform.transforms.distribute import Distribute
from loopxform.transforms.hoist import Hoist
from loopxform.transforms.interchange import Interchange
from loopxform.transforms.jam import UnrollAndJam
from loopxform.transforms.optimize import Optimize, why_too_large
from loopxform.transforms.optimize.steps import Nest, Step
from loopxform.transforms.options import as_tuple
from loopxform.transforms.scalar_replace import ReplaceScalars
from loopxform.transforms.tile import Tile

__all__ = ["OptimizeLoops", "OptimizeLoopsPass"]

_PASS_NAMES: dict[type, str] = {
    Distribute: "distribute",
    Hoist: "hoist-invariants",
    Interchange: "interchange",
    ReplaceScalars: "scalar-replace",
    Tile: "tile",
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
            self._optimize(root, nest, _Speller(function, number))
            targets.settled.update(nest.loops())

    def _optimize(self, root: Operation, nest: Nest, spell: "_Speller") -> None:
        if reason := why_too_large(root):
            self.declined(root, f"not optimized: {reason}")
            return
        name, best = self.remarks and self.remarks.name(root), None
        if self.remarks and not self.noalias:
            with nest.trial() as copy:
                best = Optimize(noalias=True, cache=self.cache).optimize(copy, spell)
        steps, gain = self.optimize(nest, spell)
        text = f"-p '{','.join(steps)}'" if steps else "left as it is"
        if best and [x.replace(" noalias=true", "") for x in best[0]] != steps:
            speed = f", for an estimated {best[1] / gain:.1f} times the speed"
            text += f"; noalias=true would take {_kinds(best[0])}{speed * (best[1] > 1.1 * gain)}"
        if self.remarks:
            self.remarks.add(f"{name}: {text}")


def _roots(op: Operation, targets: Targets) -> Iterator[Operation]:
    for inner in (x for region in op.regions for block in region.blocks for x in block.ops):
        if is_loop(inner) and targets.admits(inner):
            yield inner
        elif inner.get_attr_or_prop("sym_name") is None:
            yield from _roots(inner, targets)


def _kinds(steps: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(step.partition("{")[0] for step in steps))


@dataclass(frozen=True)
class _Speller:
    """Writes a step as `-p` takes it."""

    function: Operation
    first_number: int

    def __call__(self, nest: Nest, step: Step) -> str:
        name, transform = self.function.get_attr_or_prop("sym_name"), step.transform
        options = {"function": (name.data,)} if isinstance(name, StringAttr) else {}
        values = {field.name: getattr(transform, field.name) for field in fields(transform)}
        given = {key: as_tuple(value) for key, value in values.items() if value}
        given = dict(sorted(given.items(), key=lambda item: item[0] == "noalias"))
        loop = {"loop": (self.first_number + step.position,)}
        return str(ArgSpec(_PASS_NAMES[type(transform)], {**options, **loop, **given}))


@dataclass(frozen=True, kw_only=True)
class OptimizeLoopsPass(Optimize, PatternPass):
    """Picks a schedule for each nest, and applies it."""

    name = "optimize-loops"

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [OptimizeLoops(noalias=self.noalias, cache=self.cache, remarks=remarks, **self.aim)]
