"""Runs each kernel in a folder natively, before and after pipelines, and compares its memory.

A file holds one function of scalars and memrefs, as PolyBench's do.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from common import apply, mlir_opt, parse, print_table, run_natively

SIZE_ARGUMENT, DYNAMIC_EXTENT = 13, 400


def each_element(name: str, type: MemRefType[Attribute], body: str) -> str:
    """A nest that runs `body` with `ELEMENT` at each element, and steps the number in `%state`."""
    shape = [DYNAMIC_EXTENT if n == DYNAMIC_INDEX else n for n in type.get_shape()]
    element = f"{name}[{', '.join(f'%i{k}' for k in range(len(shape)))}] : {type}"
    return f"""
    {" ".join(f"affine.for %i{k} = 0 to {n} {{" for k, n in enumerate(shape))}
      %old = memref.load %state[] : memref<i64>
      %next = arith.muli %old, %factor : i64
      {body.replace("ELEMENT", element)}
      %new = arith.addi %next, %term : i64
      memref.store %new, %state[] : memref<i64>
    {"}" * len(shape)}"""


def driver(kernel: func.FuncOp) -> Iterator[str]:
    types = kernel.function_type.inputs.data
    yield """
    func.func private @printI64(i64)
    func.func @main() {
      %factor = arith.constant 6364136223846793005 : i64
      %shift = arith.constant 58 : i64
      %state = memref.alloca() : memref<i64>
      memref.store %factor, %state[] : memref<i64>"""
    yield f"%extent = arith.constant {DYNAMIC_EXTENT} : index"
    digests: list[str] = []
    for number, type in enumerate(types):
        name = f"%a{number}"
        if not isa(type, MemRefType):
            yield f"{name} = arith.constant {1.5 if 'f' in str(type) else SIZE_ARGUMENT} : {type}"
            continue
        element = str(type.element_type)
        bits, cast = f"i{element[1:]}", "sitofp" if element[0] == "f" else "trunci"
        extents = ", ".join(["%extent"] * type.get_shape().count(DYNAMIC_INDEX))
        yield f"{name} = memref.alloc({extents}) : {type}"
        fill = f"""%term = arith.shrui %next, %shift : i64
          %odd = arith.ori %term, %one : i64
          %x = arith.{cast} %odd : i64 to {element}
          memref.store %x, ELEMENT"""
        yield each_element(name, type, "%one = arith.constant 1 : i64\n" + fill)
        widen = f"bitcast %y : {bits} to i64" if bits == "i64" else f"extui %y : {bits} to i64"
        digest = f"""%x = memref.load ELEMENT
          %y = arith.bitcast %x : {element} to {bits}
          %term = arith.{widen}"""
        digests.append(each_element(name, type, digest))
    arguments = ", ".join(f"%a{number}" for number in range(len(types)))
    yield f"func.call @{kernel.sym_name.data}({arguments}) : {kernel.function_type}"
    yield from digests
    yield """%digest = memref.load %state[] : memref<i64>
      func.call @printI64(%digest) : (i64) -> ()
      func.return
    }"""


def digest_of(module: ModuleOp) -> list[str]:
    kernel = next(op for op in module.ops if isinstance(op, func.FuncOp))
    return run_natively(str(module).rstrip().removesuffix("}") + "\n".join(driver(kernel)) + "}")


def count(module: ModuleOp, *prefixes: str) -> int:
    return sum(op.name.startswith(prefixes) for op in module.walk())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pipelines", nargs="+")
    args = parser.parse_args()
    files: list[Path] = sorted(args.folder.glob("*.mlir"))
    modules = [parse(mlir_opt(file.read_text(), "--mlir-print-op-generic") or "") for file in files]
    expected = list(map(digest_of, modules))
    rows: list[tuple[str, int, str, int]] = []
    for pipeline in args.pipelines:
        outputs = [apply(module.clone(), pipeline) for module in modules]
        results = zip(files, outputs, expected, strict=True)
        wrong = [file.stem for file, output, digest in results if digest_of(output) != digest]
        left = sum(count(output, "affine.", "scf.") for output in outputs)
        rows.append((pipeline, len(files) - len(wrong), ", ".join(wrong) or "none", left))
    print_table(("pipeline", "same memory", "other memory", "affine and scf ops left"), rows)
    sys.exit(any(same < len(files) for _, same, _, _ in rows))


if __name__ == "__main__":
    main()
