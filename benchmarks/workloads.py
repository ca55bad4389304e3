"""The kernels that `optimize-loops` is timed on, each at two sizes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from common import mlir_opt
from compiled import Buffer, Call

# For each PolyBench kernel, two extents for all dimensions: a small one, and one at which the
# buffers exceed 32 MiB.
_EXTENTS = {
    **dict.fromkeys(("2mm", "3mm", "gemm", "gramschmidt", "symm", "syr2k"), (500, 1300)),
    **dict.fromkeys(("correlation", "covariance", "syrk", "trmm"), (500, 1500)),
    **dict.fromkeys(("cholesky", "lu", "ludcmp"), (500, 2100)),
    **dict.fromkeys(("floydwarshall", "nussinov"), (500, 2950)),
    **dict.fromkeys(("atax", "bicg", "gemver", "gesummv", "mvt", "trisolv"), (2000, 5000)),
    **dict.fromkeys(("adi", "fdtd2d", "jacobi2d", "seidel2d"), (500, 2500)),
    "deriche": (2000, 3000),
    "doitgen": (100, 180),
    # Its work grows with the square of its memory, so any size that exceeds the cache would take
    # too long.
    "durbin": (2000, 20_000),
    "heat3d": (60, 180),
    "jacobi1d": (20_000, 4_000_000),
}
_TIME_STEPS, _TIMED = 20, ("adi", "fdtd2d", "heat3d", "jacobi1d", "jacobi2d", "seidel2d")
"""The first argument of these kernels counts time steps."""

_Shapes = Callable[[int], Sequence[Sequence[int]]]
_LINALG: dict[str, tuple[_Shapes, tuple[int, int]]] = {
    "matmul": (lambda n: [(n, n)] * 3, (500, 1800)),
    "batch_matmul": (lambda n: [(8, n, n)] * 3, (250, 650)),
    "matvec": (lambda n: [(n, n), (n,), (n,)], (2000, 6000)),
    "vecmat": (lambda n: [(n,), (n, n), (n,)], (2000, 6000)),
    "conv_2d": (lambda n: [(n + 4, n + 4), (5, 5), (n, n)], (1000, 3000)),
    "conv_2d_nhwc_hwcf": (
        lambda n: [(1, n + 2, n + 2, 32), (3, 3, 32, 64), (1, n, n, 64)],
        (60, 330),
    ),
}


@dataclass(frozen=True)
class Workload:
    name: str
    text: str
    """The kernel, in generic form."""
    extents: tuple[int, int]
    call: Callable[[int], Call]


def _generic(text: str, *flags: str) -> str:
    generic = mlir_opt(text, *flags, "--mlir-print-op-generic")
    assert generic is not None, text
    return generic


def polybench(folder: Path) -> Iterator[Workload]:
    for name, extents in sorted(_EXTENTS.items()):
        text = (folder / f"{name}.mlir").read_text()
        signature = text[text.index("@kernel(") :].partition(")")[0]

        def call(extent: int, name: str = name, signature: str = signature) -> Call:
            arguments: list[Buffer | tuple[str, float]] = []
            for axes, type in re.findall(r": (?:memref<([?x]+))?([fi]\d+)", signature):
                size = _TIME_STEPS if name in _TIMED and not arguments else extent
                if axes:
                    arguments.append(Buffer(type, [extent] * axes.count("?"), len(arguments)))
                else:
                    arguments.append((type, size if type == "i32" else 1.5))
            return Call(arguments)

        yield Workload(name, _generic(text), extents, call)


def as_scf(workload: Workload) -> Workload:
    return replace(workload, text=_generic(workload.text, "--lower-affine"))


def with_constant_sizes(workload: Workload) -> Workload:
    """Return the workload with its smaller extent as a constant in the bounds and the types."""
    types = re.findall(
        r"memref<[^>]+>|[fi]\d+", workload.text.partition("function_type")[2].partition(")")[0]
    )
    parameters, lines = list[str](), list[str]()
    for k, (type, given) in enumerate(
        zip(types, workload.call(workload.extents[0]).arguments, strict=True)
    ):
        if isinstance(given, Buffer):
            static = type.replace("?", "{}").format(*given.shape)
            parameters.append(f"%p{k}: {static}")
            lines.append(f"%a{k} = memref.cast %p{k} : {static} to {type}")
        else:
            parameters.append(f"%p{k}: {type}")
            lines.append(f"%a{k} = arith.constant {given[1]} : {type}")
    body = mlir_opt(workload.text, "--mlir-print-local-scope") or ""
    body = body.replace("func.func @kernel", "func.func private @body").rstrip().removesuffix("}")
    arguments = ", ".join(f"%a{k}" for k in range(len(types)))
    text = f"""{body} func.func @kernel({", ".join(parameters)}) {{ {" ".join(lines)}
      func.call @body({arguments}) : ({", ".join(types)}) -> ()
      return }} }}"""
    return replace(workload, text=_generic(text, "--inline", "--canonicalize"))


def linalg() -> Iterator[Workload]:
    for name, (shapes, extents) in _LINALG.items():
        a, b, c = (f"memref<{'?x' * len(shape)}f32>" for shape in shapes(1))
        text = f"""func.func @kernel(%a: {a}, %b: {b}, %c: {c}) {{
          linalg.{name} ins(%a, %b : {a}, {b}) outs(%c : {c})
          return
        }}"""

        def call(extent: int, shapes: _Shapes = shapes) -> Call:
            return Call([Buffer("f32", shape, k) for k, shape in enumerate(shapes(extent))])

        yield Workload(name, _generic(text, "--convert-linalg-to-loops"), extents, call)
