"""The MLIR text of the run-time checks. Each gets `%a0`, `%a1`, ... and `%site`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute

from .arena import Ending
from .extraction import MARK

OfMemRef: TypeAlias = Callable[[MemRefType], str]

_INLINED = 'attributes {passthrough = ["alwaysinline"], llvm.linkage = #llvm.linkage<internal>}'
_STATE = "memref<4xindex>"
_NUMBERS = "\n".join(f"%c{k} = arith.constant {k} : index" for k in range(4))
_CONSTANTS = f"{_NUMBERS}\n%state = memref.get_global @lx_state : {_STATE}"
REMEMBER = f"scf.if %bad {{ memref.store %site, %state[%c3] : {_STATE} }}"
IS_BELOW = f"""%negative = arith.cmpi slt, %a0, %c0 : index
%above = arith.cmpi sge, %a0, %a1 : index
%bad = arith.ori %negative, %above : i1
{REMEMBER}"""
ONE_ITERATION = "func.call @lx.work(%c1) : (index) -> ()"


def function(types: Sequence[Attribute], body: str) -> str:
    parameters = "".join(f"%a{k}: {type}, " for k, type in enumerate(types))
    return f"({parameters}%site: index) {_INLINED} {{\n{_CONSTANTS}\n{body}\nreturn }}"


def stop_if(bad: str, ending: Ending = Ending.UNDEFINED, details: str = "%site, %c0, %c0") -> str:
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
      {stop_if("%bad", Ending.FUEL, "%c0, %c0, %c0")}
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
    {stop_if(f"{name}bad", details=f"{name}site, {index}, {name}size")}"""


def access(type: MemRefType) -> str:
    axes = (_within(type, axis, f"%a{axis + 1}") for axis in range(len(type.shape)))
    return "\n".join(["%true = arith.constant true", *axes])


def in_allocation(type: MemRefType, allocation: MemRefType, lanes: int) -> str:
    """Check `lanes` adjacent elements of the view `%a0`. The last operand is its allocation."""
    rank, base = len(type.shape), MemRefType(type.element_type, [])
    lines = [
        f"""%parts:{2 + 2 * rank} = memref.extract_strided_metadata %a0
          : {type} -> {base}{", index" * (1 + 2 * rank)}
        %at0 = arith.addi %parts#1, %c0 : index
        %size0 = arith.constant 1 : index"""
    ]
    for k in range(rank):
        lines.append(f"""%step{k} = arith.muli %a{k + 1}, %parts#{2 + rank + k} : index
        %at{k + 1} = arith.addi %at{k}, %step{k} : index""")
    lines += _product_of_extents(f"%a{rank + 1}", allocation)
    lines.append(f"""%others = arith.constant {lanes - 1} : index
    %last = arith.addi %at{rank}, %others : index
    %highest = arith.maxui %at{rank}, %last : index
    %bad = arith.cmpi uge, %highest, %size{len(allocation.shape)} : index
    {stop_if("%bad")}""")
    return "\n".join(lines)


def _product_of_extents(memref: str, type: MemRefType) -> Iterator[str]:
    """Multiply `%size0` by each extent in turn, which gives `%size1`, `%size2`, and so on."""
    for k in range(len(type.shape)):
        yield f"""%axis{k} = arith.constant {k} : index
        %extent{k} = memref.dim {memref}, %axis{k} : {type}
        %size{k + 1} = arith.muli %size{k}, %extent{k} : index"""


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
        {stop_if(f"%bad{k}")}"""
        for k in range(rank)
    )


def garbage(type: MemRefType, element_size: int) -> str:
    """Fill a `memref.alloca` with the byte that stands for uninitialized memory in this run."""
    lines = [f"%size0 = arith.constant {element_size} : index"]
    lines += _product_of_extents("%a0", type)
    lines.append(f"""%index = memref.extract_aligned_pointer_as_index %a0 : {type} -> index
    %address = arith.index_cast %index : index to i64
    %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
    %size = arith.index_cast %size{len(type.shape)} : index to i64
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
        {stop_if(f"%stuck{k}")}
        %runs{k} = arith.cmpi {sign}lt, {lower}, {upper} : {type}
        %span{k} = arith.subi {upper}, {lower} : {type}
        %inside{k} = arith.subi %span{k}, %one : {type}
        %steps{k} = arith.divui %inside{k}, {step} : {type}
        %trips{k} = arith.addi %steps{k}, %one : {type}
        %count{k} = arith.select %runs{k}, %trips{k}, %zero : {type}
        %moved{k} = arith.muli %count{k}, {step} : {type}
        %end{k} = arith.addi {lower}, %moved{k} : {type}
        %wraps{k} = arith.cmpi {sign}lt, %end{k}, {upper} : {type}
        {stop_if(f"%wraps{k}", Ending.WRAPPED)}
        %wide{k} = {widened if width else f"arith.addi %count{k}, %c0 : index"}
        %total{k + 1} = arith.muli %total{k}, %wide{k} : index""")
    lines.append(f"""func.call @lx.work(%total{depth}) : (index) -> ()
    %entered = arith.cmpi ne, %total{depth}, %c0 : index
    scf.if %entered {{ func.call @{MARK}(%a{3 * depth}) : (index) -> () }}""")
    return "\n".join(lines)
