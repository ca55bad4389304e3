"""Writes a `@main` that fills a kernel's arguments, calls it, and prints a digest of its memory."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from loopxform.syntax import print_module


def _each_element(name: str, type: MemRefType[Attribute], extent: int, body: str) -> str:
    """Return a nest that runs `body` on each `ELEMENT`, and advances the number in `%state`."""
    shape = [extent if n == DYNAMIC_INDEX else n for n in type.get_shape()]
    element = f"{name}[{', '.join(f'%i{k}' for k in range(len(shape)))}] : {type}"
    return f"""
    {" ".join(f"affine.for %i{k} = 0 to {n} {{" for k, n in enumerate(shape))}
      %old = memref.load %state[] : memref<i64>
      %next = arith.muli %old, %factor : i64
      {body.replace("ELEMENT", element)}
      %new = arith.addi %next, %term : i64
      memref.store %new, %state[] : memref<i64>
    {"}" * len(shape)}"""


def _driver(kernel: func.FuncOp, sizes: Iterator[int], extent: int) -> Iterator[str]:
    types = kernel.function_type.inputs.data
    yield """
    func.func private @printI64(i64)
    func.func @main() {
      %factor = arith.constant 6364136223846793005 : i64
      %shift = arith.constant 58 : i64
      %state = memref.alloca() : memref<i64>
      memref.store %factor, %state[] : memref<i64>"""
    yield f"%extent = arith.constant {extent} : index"
    digests: list[str] = []
    for number, type in enumerate(types):
        name = f"%a{number}"
        if not isa(type, MemRefType):
            yield f"{name} = arith.constant {1.5 if 'f' in str(type) else next(sizes)} : {type}"
            continue
        element = str(type.element_type)
        bits, cast = f"i{element[1:]}", "sitofp" if element[0] == "f" else "trunci"
        extents = ", ".join(["%extent"] * type.get_shape().count(DYNAMIC_INDEX))
        yield f"{name} = memref.alloc({extents}) : {type}"
        fill = f"""%term = arith.shrui %next, %shift : i64
          %odd = arith.ori %term, %one : i64
          %x = arith.{cast} %odd : i64 to {element}
          memref.store %x, ELEMENT"""
        yield _each_element(name, type, extent, "%one = arith.constant 1 : i64\n" + fill)
        widen = f"bitcast %y : {bits} to i64" if bits == "i64" else f"extui %y : {bits} to i64"
        digest = f"""%x = memref.load ELEMENT
          %y = arith.bitcast %x : {element} to {bits}
          %term = arith.{widen}"""
        digests.append(_each_element(name, type, extent, digest))
    arguments = ", ".join(f"%a{number}" for number in range(len(types)))
    yield f"func.call @{kernel.sym_name.data}({arguments}) : {kernel.function_type}"
    yield from digests
    yield """%digest = memref.load %state[] : memref<i64>
      func.call @printI64(%digest) : (i64) -> ()
      func.return
    }"""


def with_main(module: ModuleOp, sizes: Sequence[int], extent: int) -> str:
    """Add a `@main` that passes `sizes` as the integer arguments, and `extent` for each `?`."""
    kernel = next(op for op in module.ops if isinstance(op, func.FuncOp))
    main = "\n".join(_driver(kernel, cycle(sizes), extent))
    return print_module(module).rstrip().removesuffix("}") + main + "}"
