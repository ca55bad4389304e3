import pytest
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.pattern_rewriter import RewritePattern
from xdsl.rewriter import InsertPoint
from xdsl.utils.exceptions import PassFailedException

from harness.ir import ROOT, apply, parse
from loopxform.driver import apply_patterns
from loopxform.models.scf import ForModel

SINGLE_TRIP = (ROOT / "tests/cases/single-trip-unread-carried-value.mlir").read_text()
PIPELINE = "remove-dead-successor-inputs{inline=false verify-each=true}"


def test_ties_keep_an_iter_arg_and_its_result_together():
    module = apply(parse(SINGLE_TRIP), PIPELINE)
    (loop,) = (op for op in module.walk() if isinstance(op, scf.ForOp))
    assert (len(loop.iter_args), len(loop.results)) == (1, 1)


def test_without_ties_the_invalid_loop_is_reported(monkeypatch):
    monkeypatch.setattr(ForModel, "ties", lambda self, op: ())
    message = (
        r"RemoveDeadInputs on @kernel: scf.for #1 \(%i\) left invalid IR: .*0 inits, but 1 results"
    )
    with pytest.raises(PassFailedException, match=message):
        apply(parse(SINGLE_TRIP), PIPELINE)


class OnMultiply(RewritePattern):
    def __init__(self, edit):
        self.edit = edit

    def match_and_rewrite(self, op, rewriter, /):
        if isinstance(op, arith.MuliOp):
            self.edit(op, rewriter)


@pytest.mark.parametrize(
    "edit",
    [
        lambda op, _: op.operands.__setitem__(0, op.operands[1]),
        lambda op, _: op.attributes.update(seen=UnitAttr()),
        lambda op, _: op.parent_op().attributes.update(seen=UnitAttr()),
        lambda op, _: op.parent.insert_op_before(op.clone(), op),
    ],
    ids=["operand", "attribute", "parent", "insertion"],
)
def test_an_unreported_change_is_caught(edit):
    with pytest.raises(
        PassFailedException, match=r"OnMultiply on @kernel: arith.muli #1 changed the IR, but"
    ):
        apply_patterns(parse(SINGLE_TRIP), [OnMultiply(edit)], verify_each=True)


def test_broken_dominance_is_caught():
    def hoist(op, rewriter):
        loop = op.parent_op()
        op.detach()
        rewriter.insert(op, InsertPoint.before(loop))

    with pytest.raises(PassFailedException, match=r"OnMultiply on .* not defined before"):
        apply_patterns(parse(SINGLE_TRIP), [OnMultiply(hoist)], verify_each=True)


def test_invalid_input_is_not_blamed_on_a_pattern():
    module = parse("affine.for %i = 0 to 4 { affine.for %j = 0 to %i {} }")
    with pytest.raises(PassFailedException, match="the input is invalid"):
        apply(module, "coalesce{verify-each=true}")
