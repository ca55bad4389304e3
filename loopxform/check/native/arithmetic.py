"""The MLIR text of the run-time checks on scalar arithmetic, in the form of `conditions.py`."""

from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, IndexType
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...ir.properties import properties_of
from ..running.values import width_or_none
from .conditions import REMEMBER, stop_if

_LIKE_ARITH = {
    f"index.{x}": f"arith.{x}i" for x in ("shl", "shrs", "shru", "divs", "divu", "rems", "remu")
}


class Condition(NamedTuple):
    body: str
    fault: str


def condition_of(op: Operation) -> Condition | None:
    """Return the check of a scalar op that may be undefined, or give an unspecified result.

    Poison is legal until it is used, so the run goes on, and only remembers the op.
    """
    name = op_name(op)
    kind = _LIKE_ARITH.get(name, name).removeprefix("arith.")
    if name in ("ub.poison", "llvm.mlir.undef", "llvm.mlir.poison"):
        # Transfer ops take poison as the padding that they never use.
        is_padding = all(op_name(x.operation).startswith("vector.") for x in op.results[0].uses)
        test = None if is_padding else "%bad = arith.constant true"
    elif (kind == name and name != "math.copysign") or not op.operands:
        return None
    elif isa(type := op.operands[0].type, AnyFloat):
        test = _unspecified_float(kind, type, op.result_types[0])
    elif (width := width_or_none(type)) is None:
        return None
    elif kind.endswith(("divsi", "divui", "remsi", "remui")):
        return Condition(_division(kind, type, width), f"{name} divides by zero, or overflows")
    else:
        test = _unspecified_integer(kind, type, width, str(properties_of(op).get("overflowFlags")))
    return Condition(f"{test}\n{REMEMBER}", name) if test else None


def _division(kind: str, type: Attribute, width: int) -> str:
    return f"""%zero = arith.constant 0 : {type}
    %least = arith.constant {-1 << (width - 1)} : {type}
    %minus = arith.constant {-1 if kind.endswith("si") else 0} : {type}
    %by_zero = arith.cmpi eq, %a1, %zero : {type}
    %is_least = arith.cmpi eq, %a0, %least : {type}
    %by_minus = arith.cmpi eq, %a1, %minus : {type}
    %overflows = arith.andi %is_least, %by_minus : i1
    %bad = arith.ori %by_zero, %overflows : i1
    {stop_if("%bad")}"""


def _unspecified_integer(kind: str, type: Attribute, width: int, flags: str) -> str | None:
    if kind in ("shli", "shrsi", "shrui"):
        last = f"%last = arith.constant {width - 1} : {type}"
        return f"{last}\n%bad = arith.cmpi ugt, %a1, %last : {type}"
    signs = [sign for sign in "su" if f"n{sign}w" in flags]
    # Lowering an affine map puts these flags on `index`, which is taken never to overflow.
    if kind not in ("addi", "subi", "muli") or not signs or isinstance(type, IndexType):
        return None
    wide, lines = f"i{2 * width}", [f"%narrow = arith.{kind} %a0, %a1 : {type}"]
    for s in signs:
        values = ("%a0", "%a1", "%narrow")
        lines += (f"{x}_{s} = arith.ext{s}i {x} : {type} to {wide}" for x in values)
        lines.append(f"""%exact_{s} = arith.{kind} %a0_{s}, %a1_{s} : {wide}
        %bad_{s} = arith.cmpi ne, %exact_{s}, %narrow_{s} : {wide}""")
    return "\n".join([*lines, f"%bad = arith.ori %bad_{signs[0]}, %bad_{signs[-1]} : i1"])


def _unspecified_float(kind: str, type: AnyFloat, result: Attribute) -> str | None:
    if kind in ("bitcast", "math.copysign"):
        # These show the sign or the payload of a NaN, which depends on how LLVM orders operands.
        shown = "%a0" if kind == "bitcast" else "%a1"
        return f"%bad = arith.cmpf uno, {shown}, {shown} : {type}"
    if kind not in ("fptosi", "fptoui") or (width := width_or_none(result)) is None:
        return None
    limit = 2.0 ** (width - (kind == "fptosi"))
    lowest = -limit - 1 if kind == "fptosi" else -1
    widened = (
        f"arith.extf %a0 : {type} to f64" if type.bitwidth < 64 else "arith.maximumf %a0, %a0 : f64"
    )
    return f"""%x = {widened}
    %lowest = arith.constant {lowest:.17e} : f64
    %limit = arith.constant {limit:.17e} : f64
    %below = arith.cmpf ule, %x, %lowest : f64
    %above = arith.cmpf uge, %x, %limit : f64
    %bad = arith.ori %below, %above : i1"""
