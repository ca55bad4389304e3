"""`Ranges` reads whole steps, casts and divisions, and claims nothing about ops that differ."""

import pytest

from harness.ir import read
from loopxform.ir.expressions import IndexExpr
from loopxform.models.ranges import Ranges


def at_the_use(body):
    """Return the ranges at the op "test.op" in `body`, followed by the operands of that op."""
    module = read(f"""func.func @f(%x: index, %y: index, %narrow: i32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      {body}
      func.return }}""")
    op = next(op for op in module.walk() if op.name == "test.op")
    return Ranges(op), *map(IndexExpr.of, op.operands)


USE = '"test.op"({}, {}) : (index, index) -> ()'


@pytest.mark.parametrize(("factor", "is_whole"), [(4, True), (2, False)])
def test_an_index_stays_a_step_below_its_bound_only_if_the_steps_are_whole(factor, is_whole):
    bound = f"affine_map<()[s0] -> (s0 * {factor})>()[%x]"
    known, i, x = at_the_use(f"affine.for %i = 0 to {bound} step 4 {{ {USE.format('%i', '%x')} }}")
    assert known.is_positive(x * factor - i - 3) == is_whole


def test_an_assumption_changes_an_earlier_answer():
    known, x, y = at_the_use(USE.format("%x", "%y"))
    assert not known.is_positive(x - y)
    known.assume([x - y - 1])
    assert known.is_positive(x - y)


def test_a_cast_of_an_argument_is_read_as_that_argument_only_if_it_widens():
    known, widened, narrowed, narrow = at_the_use("""
      %widened = arith.index_cast %narrow : i32 to index
      %narrowed = arith.index_cast %x : index to i32
      "test.op"(%widened, %narrowed, %narrow) : (index, i32, i32) -> ()""")
    assert (known.exact(widened), known.exact(narrowed)) == (narrow, narrowed)


@pytest.mark.parametrize(("factor", "is_remainder"), [("%c4", True), ("%c3", False)])
def test_a_difference_is_a_remainder_only_if_it_multiplies_by_the_divisor(factor, is_remainder):
    known, rest, i = at_the_use(f"""scf.for %i = %c0 to %x step %c1 {{
      %quotient = arith.divsi %i, %c4 : index
      %product = arith.muli %quotient, {factor} : index
      %rest = arith.subi %i, %product : index
      {USE.format("%rest", "%i")} }}""")
    assert (known.exact(rest) == i % 4) == is_remainder


@pytest.mark.parametrize(("dividend", "is_floordiv"), [("%x", True), ("%y", False)])
def test_a_select_is_a_floordiv_only_if_it_tests_the_same_division(dividend, is_floordiv):
    known, rounded, x = at_the_use(f"""
      %quotient = arith.divsi %x, %c4 : index
      %rest = arith.remsi {dividend}, %c4 : index
      %is_high = arith.cmpi slt, %rest, %c0 : index
      %lowered = arith.subi %quotient, %c1 : index
      %rounded = arith.select %is_high, %lowered, %quotient : index
      {USE.format("%rounded", "%x")}""")
    assert (known.exact(rounded) == x // 4) == is_floordiv
