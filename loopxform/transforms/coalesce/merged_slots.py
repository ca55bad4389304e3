"""The slots of the merged loop, which appear as the rewrite finds that it needs them."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Block, SSAValue

from ...models import Loop


def merged_name(loops: Iterable[Loop]) -> str | None:
    return "_".join(filter(None, (loop.induction_variable.name_hint for loop in loops))) or None


class MergedSlots:
    def __init__(self, body: Block, inits: Sequence[SSAValue]) -> None:
        """`body` ends in one argument for each of `inits`."""
        self.body = body
        arguments = body.args[len(body.args) - len(inits) :]
        self.inits: dict[SSAValue, SSAValue] = dict(zip(arguments, inits, strict=True))
        self.nexts: dict[SSAValue, SSAValue] = {}
        """What each argument is on the following trip."""
        self.reserved: dict[SSAValue, SSAValue] = {}
        """The argument for an old iter_arg, where that was needed before its loop was laid out."""

    def add(self, init: SSAValue, name: str | None) -> SSAValue:
        argument = self.body.insert_arg(init.type, len(self.body.args))
        argument.name_hint = name
        self.inits[argument] = init
        return argument

    def following(self) -> list[SSAValue]:
        return [self.nexts[argument] for argument in self.inits]
