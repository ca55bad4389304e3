"""A minimum or maximum in memory may be reordered if it is written as a comparison and a choice."""

from itertools import product

import pytest

from harness.ir import read
from loopxform.check import check
from loopxform.transforms import Refused, find_loop, interchange

LOAD = "affine.load %best[0] : memref<1xi32>"


def update(name, predicate="sge", then="yield %old", otherwise="yield %x", after="", select=None):
    choice = f"scf.if %test -> (i32) {{ {then} : i32 }} else {{ {otherwise} : i32 }}"
    text = f"""%old = {LOAD}
      %y = affine.load %data[%i, %j + {int(name == "b")}] : memref<3x4xi32>
      %x = arith.addi %y, %bias : i32
      %test = arith.cmpi {predicate}, %old, %x : i32
      %new = {f"arith.select %test, {select} : i32" if select else choice}
      {after}
      affine.store %new, %best[0] : memref<1xi32>""".replace("yield", "scf.yield")
    for value in ("old", "y", "x", "test", "new"):
        text = text.replace(f"%{value}", f"%{name}{value}")
    return text


def program(*updates):
    return f"""func.func @f(%best: memref<1xi32>, %data: memref<3x4xi32>, %seen: memref<3x3xi32>,
                            %bias: i32) {{
      affine.for %i = 0 to 3 {{ affine.for %j = 0 to 3 {{ {" ".join(updates)} }} }}
      func.return
    }}"""


def interchanged(text):
    module = read(text)
    interchange(find_loop(module, "i"), noalias=True)
    return module


AGAIN = {
    "then": f"%again = {LOAD} yield %again",
    "otherwise": "%sum = arith.addi %y, %bias : i32 yield %sum",
}
KINDS = {
    ("sge", "%old, %x"): "max",
    ("slt", "%x, %old"): "max",
    ("sgt", "%x, %old"): "min",
    ("sle", "%old, %x"): "min",
    ("ugt", "%old, %x"): "unsigned max",
    ("uge", "%x, %old"): "unsigned min",
}


@pytest.mark.parametrize("options", [{}, AGAIN, {"select": "%x, %old"}], ids=str)
def test_a_choice_between_the_compared_values_is_reordered(options):
    text = program(update("a", **options), update("b", **options))
    (result,) = check(text, interchanged(text), runs=4).functions
    assert (result.compared > 0, result.difference) == (True, None)


def test_two_choices_are_reordered_only_if_they_are_of_one_kind():
    for a, b in product(KINDS, repeat=2):
        text = program(update("a", a[0], select=a[1]), update("b", b[0], select=b[1]))
        if KINDS[a] == KINDS[b]:
            interchanged(text)
        else:
            with pytest.raises(Refused, match="distance"):
                interchanged(text)


SEEN = "affine.store {}, %seen[%i, %j] : memref<3x3xi32>"
NOT_UPDATES = {
    "an equality": {"predicate": "eq"},
    "a third value": {"otherwise": "yield %y"},
    "another op": {"otherwise": "%other = arith.subi %y, %bias : i32 yield %other"},
    "other flags": {"otherwise": "%other = arith.addi %y, %bias overflow<nsw> : i32 yield %other"},
    "a store in an arm": {"then": f"{SEEN.format('%bias')} yield %old"},
    "a division in an arm": {"then": "%unused = arith.divsi %y, %bias : i32 yield %old"},
    "a new load in an arm": {
        "then": "%unused = affine.load %seen[%i, 3] : memref<3x3xi32> yield %old"
    },
    "a use of the old value": {"after": "%unused = arith.addi %old, %old : i32"},
    "a use of the test": {"after": "%unused = arith.extui %test : i1 to i32"},
    "a use of the new value": {"after": "%unused = arith.addi %new, %new : i32"},
    "a store before its end": {"after": SEEN.format("%bias")},
}


@pytest.mark.parametrize("options", NOT_UPDATES.values(), ids=NOT_UPDATES)
def test_a_choice_with_anything_else_keeps_its_order(options):
    with pytest.raises(Refused, match="distance"):
        interchanged(program(update("a", **options)))


@pytest.mark.parametrize(
    "edits",
    [
        {LOAD: "affine.load %data[0, 0] : memref<3x4xi32>"},
        {
            "%anew =": "%anew, %unused =",
            "-> (i32)": "-> (i32, i32)",
            "yield %aold : i32": "yield %aold, %aold : i32, i32",
            "yield %ax : i32": "yield %ax, %aold : i32, i32",
        },
    ],
    ids=["another element", "a second result"],
)
def test_a_choice_of_anything_but_the_old_value_alone_keeps_its_order(edits):
    text = program(update("a"))
    for old, new in edits.items():
        text = text.replace(old, new)
    with pytest.raises(Refused, match="distance"):
        interchanged(text)


def test_a_branch_is_not_reordered_with_a_select_that_may_store_poison():
    with pytest.raises(Refused, match="distance"):
        interchanged(program(update("a"), update("b", select="%old, %x")))


@pytest.mark.parametrize("around", ["{}", "affine.for %k = 0 to 2 {{ {} }}"])
def test_a_sum_keeps_its_order_if_its_element_is_written_between_its_load_and_its_store(around):
    def add(name, between=""):
        return f"""%{name} = {LOAD} {between}
          %{name}sum = arith.addi %{name}, %bias : i32
          affine.store %{name}sum, %best[0] : memref<1xi32>"""

    with pytest.raises(Refused, match="distance"):
        interchanged(program(add("outer", around.format(add("inner")))))
