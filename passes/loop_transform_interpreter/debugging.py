"""The ops of a script that show what a handle points to. They write to stderr."""

import sys
from collections.abc import Sequence

from loopxform.driver.reporting import emit_remark
from loopxform.rewriting.naming import OpNamer
from loopxform.syntax.printer import LoopPrinter

from .invocation import Action, Invocation, Payload

_IGNORED = ("assume_verified", "skip_regions", "use_local_scope")


def _emit_remark_at(step: Invocation) -> Sequence[Payload]:
    name = OpNamer()
    for op in step.operands[0]:
        emit_remark(op, f"{name(op)}: {step.text('message') or ''}")
    return []


def _print(step: Invocation) -> Sequence[Payload]:
    title = step.text("name")
    print(f"[[[ IR printer: {f'{title} ' if title else ''}]]]", file=sys.stderr)
    for op in step.operands[0] if step.operands else [step.root]:
        LoopPrinter(sys.stderr).print_op(op)
        print(file=sys.stderr)
    return []


ACTIONS = {
    "transform.debug.emit_remark_at": Action(_emit_remark_at, results=0, options=["message"]),
    "transform.print": Action(_print, results=0, operands=None, options=["name", *_IGNORED]),
}
