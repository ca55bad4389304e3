"""The MLIR text of each run-time check. Its operands are `%a0`, `%a1`, ... and `%site`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import AnyFloat, IndexType, MemRefType
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...ir.properties import properties_of
from ..running.values import width_or_none
from .arena import Ending
from .extraction import MARK

OfMemRef: TypeAlias = Callable[[MemRefType], str]

_INLINED = 'attributes {passthrough = ["alwaysinline"], llvm.linkage = #llvm.linkage<internal>}'
_STATE = "memref<4xindex>"
_NUMBERS = "\n".join(f"%c{k} = arith.constant {k} : index" for k in range(4))
_CONSTANTS = f"{_NUMBERS}\n%state = memref.get_global @lx_state : {_STATE}"
_REMEMBER = f"scf.if %bad {{ memref.store %site, %state[%c3] : {_STATE} }}"
_LIKE_ARITH = {
    f"index.{x}": f"arith.{x}i" for x in ("shl", "shrs", "shru", "divs", "divu", "rems", "remu")
}
IS_BELOW = f"""%negative = arith.cmpi slt, %a0, %c0 : index
%above = arith.cmpi sge, %a0, %a1 : index
%bad = arith.ori %negative, %above : i1
{_REMEMBER}"""
ONE_ITERATION = "func.call @lx.work(%c1) : (index) -> ()"


def function(types: Sequence[Attribute], body: str) -> str:
    parameters = "".join(f"%a{k}: {type}, " for k, type in enumerate(types))
    return f"({parameters}%site: index) {_INLINED} {{\n{_CONSTANTS}\n{body}\nreturn }}"


def _stop_if(bad: str, ending: Ending = Ending.UNDEFINED, details: str = "%site, %c0, %c0") -> str:
    return f"""{bad}_why = arith.constant {ending.value} : index
    func.call @lx.stop_if({bad}, {bad}_why, {details}) : (i1, index, index, index, index) -> ()"""


def prelude(marks: int) -> str:
    """Return what the checks share. One more mark than `marks` is for loops that have none."""
    entered = f"memref<{marks + 1}xi8>"
    return f"""
    memref.global @lx_state : {_STATE}
    memref.global @lx_entered : {entered} = dense<0>
    func.func private @{MARK}(%mark: index) {_INLINED} {{
      %entered = memref.get_global @lx_entered : {entered}
      %yes = arith.constant 1 : i8
      memref.store %yes, %entered[%mark] : {entered}
      return }}
    func.func private @lx.stop_if(%bad: i1, %a: index, %b: index, %c: index, %d: index)
        {_INLINED} {{
      cf.cond_br %bad, ^stop, ^go
    ^stop:
      func.call @lx_stop(%a, %b, %c, %d) : (index, index, index, index) -> ()
      llvm.unreachable
    ^go:
      return }}
    func.func private @lx.work(%more: index) {_INLINED} {{
      {_CONSTANTS}
      %work = memref.load %state[%c0] : {_STATE}
      %fuel = memref.load %state[%c1] : {_STATE}
      %left = arith.subi %fuel, %work : index
      %bad = arith.cmpi ugt, %more, %left : index
      {_stop_if("%bad", Ending.FUEL, "%c0, %c0, %c0")}
      %sum = arith.addi %work, %more : index
      memref.store %sum, %state[%c0] : {_STATE}
      return }}"""


def _within(type: MemRefType, axis: int, index: str, when: str = "%true") -> str:
    name = f"{index}_"
    return f"""{name}axis = arith.constant {axis} : index
    {name}size = memref.dim %a0, {name}axis : {type}
    {name}site = arith.addi %site, {name}axis : index
    {name}outside = arith.cmpi uge, {index}, {name}size : index
    {name}bad = arith.andi {name}outside, {when} : i1
    {_stop_if(f"{name}bad", details=f"{name}site, {index}, {name}size")}"""


def access(type: MemRefType) -> str:
    axes = (_within(type, axis, f"%a{axis + 1}") for axis in range(len(type.shape)))
    return "\n".join(["%true = arith.constant true", *axes])


def subview(type: MemRefType) -> str:
    """Check the first and the last element of a subview, unless it is empty."""
    rank, lines = len(type.shape), ["%full0 = arith.constant true"]
    for k in range(rank):
        offset, size, stride = (f"%a{1 + part * rank + k}" for part in range(3))
        lines.append(f"""%some{k} = arith.cmpi ne, {size}, %c0 : index
        %full{k + 1} = arith.andi %full{k}, %some{k} : i1
        %steps{k} = arith.subi {size}, %c1 : index
        %span{k} = arith.muli %steps{k}, {stride} : index
        %last{k} = arith.addi {offset}, %span{k} : index""")
    for k in range(rank):
        lines += (_within(type, k, x, f"%full{rank}") for x in (f"%last{k}", f"%a{1 + k}"))
    return "\n".join(lines)


def same_shape(rank: int, *types: Attribute) -> str:
    return "\n".join(
        f"""%axis{k} = arith.constant {k} : index
        %from{k} = memref.dim %a0, %axis{k} : {types[0]}
        %to{k} = memref.dim %a1, %axis{k} : {types[1]}
        %bad{k} = arith.cmpi ne, %from{k}, %to{k} : index
        {_stop_if(f"%bad{k}")}"""
        for k in range(rank)
    )


def garbage(type: MemRefType, element_size: int) -> str:
    """Fill a `memref.alloca` with the byte that stands for uninitialized memory in this run."""
    lines = [f"%size0 = arith.constant {element_size} : index"]
    for k in range(rank := len(type.shape)):
        lines.append(f"""%axis{k} = arith.constant {k} : index
        %extent{k} = memref.dim %a0, %axis{k} : {type}
        %size{k + 1} = arith.muli %size{k}, %extent{k} : index""")
    lines.append(f"""%index = memref.extract_aligned_pointer_as_index %a0 : {type} -> index
    %address = arith.index_cast %index : index to i64
    %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
    %size = arith.index_cast %size{rank} : index to i64
    %garbage = memref.load %state[%c2] : {_STATE}
    %byte = arith.index_cast %garbage : index to i8
    "llvm.intr.memset"(%pointer, %byte, %size) <{{isVolatile = false}}>
      : (!llvm.ptr, i8, i64) -> ()""")
    return "\n".join(lines)


def loop(depth: int, width: int | None, is_unsigned: bool) -> str:
    """Check the steps of a loop, count its iterations as work, and mark it if it has any.

    The operands are each dimension's bounds and step, and then the mark. For `index`, `width` is
    None.
    """
    type, sign = f"i{width}" if width else "index", "u" if is_unsigned else "s"
    lines = [f"%zero = arith.constant 0 : {type}\n%one = arith.constant 1 : {type}"]
    lines.append("%total0 = arith.constant 1 : index")
    for k in range(depth):
        lower, upper, step = (f"%a{3 * k + part}" for part in range(3))
        widened = f"arith.index_castui %count{k} : {type} to index"
        lines.append(f"""%stuck{k} = arith.cmpi {sign}le, {step}, %zero : {type}
        {_stop_if(f"%stuck{k}")}
        %runs{k} = arith.cmpi {sign}lt, {lower}, {upper} : {type}
        %span{k} = arith.subi {upper}, {lower} : {type}
        %inside{k} = arith.subi %span{k}, %one : {type}
        %steps{k} = arith.divui %inside{k}, {step} : {type}
        %trips{k} = arith.addi %steps{k}, %one : {type}
        %count{k} = arith.select %runs{k}, %trips{k}, %zero : {type}
        %moved{k} = arith.muli %count{k}, {step} : {type}
        %end{k} = arith.addi {lower}, %moved{k} : {type}
        %wraps{k} = arith.cmpi {sign}lt, %end{k}, {upper} : {type}
        {_stop_if(f"%wraps{k}", Ending.WRAPPED)}
        %wide{k} = {widened if width else f"arith.addi %count{k}, %c0 : index"}
        %total{k + 1} = arith.muli %total{k}, %wide{k} : index""")
    lines.append(f"""func.call @lx.work(%total{depth}) : (index) -> ()
    %entered = arith.cmpi ne, %total{depth}, %c0 : index
    scf.if %entered {{ func.call @{MARK}(%a{3 * depth}) : (index) -> () }}""")
    return "\n".join(lines)


class Condition(NamedTuple):
    body: str
    fault: str


def of_arithmetic(op: Operation) -> Condition | None:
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
    return Condition(f"{test}\n{_REMEMBER}", name) if test else None


def _division(kind: str, type: Attribute, width: int) -> str:
    return f"""%zero = arith.constant 0 : {type}
    %least = arith.constant {-1 << (width - 1)} : {type}
    %minus = arith.constant {-1 if kind.endswith("si") else 0} : {type}
    %by_zero = arith.cmpi eq, %a1, %zero : {type}
    %is_least = arith.cmpi eq, %a0, %least : {type}
    %by_minus = arith.cmpi eq, %a1, %minus : {type}
    %overflows = arith.andi %is_least, %by_minus : i1
    %bad = arith.ori %by_zero, %overflows : i1
    {_stop_if("%bad")}"""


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
