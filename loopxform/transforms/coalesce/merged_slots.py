"""The slots of the merged loop, which appear as the rewrite finds that it needs them."""

from collections.abc import Sequence

from xdsl.ir import Block, SSAValue


class MergedSlots:
    def __init__(self, body: Block, inits: Sequence[SSAValue]) -> None:
        """`body` has the counter, then one argument for each of `inits`."""
        self.body = body
        self.inits: dict[SSAValue, SSAValue] = dict(zip(body.args[1:], inits, strict=True))
        self.nexts: dict[SSAValue, SSAValue] = {}
        """What each argument is on the following trip."""

    def add(self, init: SSAValue, name: str | None) -> SSAValue:
        argument = self.body.insert_arg(init.type, len(self.body.args))
        argument.name_hint = name
        self.inits[argument] = init
        return argument
