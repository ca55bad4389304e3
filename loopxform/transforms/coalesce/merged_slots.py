"""The loop-carried values of the merged loop, which are added as the rewrite needs them."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Block, SSAValue

from ...models import Loop


def merged_name(loops: Iterable[Loop]) -> str | None:
    return "_".join(filter(None, (loop.induction_variable.name_hint for loop in loops))) or None


class MergedSlots:
    def __init__(self, body: Block, inits: Sequence[SSAValue]) -> None:
        """The last arguments of `body` are the iter_args, one for each of `inits`."""
        self.body = body
        arguments = body.args[len(body.args) - len(inits) :]
        self.inits: dict[SSAValue, SSAValue] = dict(zip(arguments, inits, strict=True))
        self.nexts: dict[SSAValue, SSAValue] = {}
        """The value of each argument in the next iteration."""
        self.reserved: dict[SSAValue, SSAValue] = {}
        """The argument for an old iter_arg that was needed before its loop's body was emitted."""

    def add(self, init: SSAValue, name: str | None) -> SSAValue:
        argument = self.body.insert_arg(init.type, len(self.body.args))
        argument.name_hint = name
        self.inits[argument] = init
        return argument

    def following(self) -> list[SSAValue]:
        return [self.nexts[argument] for argument in self.inits]
