"""The carried values of the merged loop, which appear as the rewrite finds that it needs them."""

from collections.abc import Sequence

from xdsl.ir import Block, SSAValue


class Carried:
    def __init__(self, body: Block, starts: Sequence[SSAValue]) -> None:
        """`body` has the counter, then one argument for each of `starts`."""
        self.body = body
        self.starts: dict[SSAValue, SSAValue] = dict(zip(body.args[1:], starts, strict=True))
        self.nexts: dict[SSAValue, SSAValue] = {}
        """What each argument is on the following trip."""

    def add(self, start: SSAValue, name: str | None) -> SSAValue:
        argument = self.body.insert_arg(start.type, len(self.body.args))
        argument.name_hint = name
        self.starts[argument] = start
        return argument
