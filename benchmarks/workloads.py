"""The kernels and programs that `optimize-loops` is timed on."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from common import apply, mlir_opt, parse
from compiled import Buffer, Call
from loopxform.syntax import print_module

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
_SUM = "reduce { arith.addf } @ dimensions = "
_SHORT: dict[str, tuple[str, _Shapes]] = {
    "matmul-few-rows": ("matmul", lambda n: [(n, 900), (900, 900), (n, 900)]),
    "matmul-few-columns": ("matmul", lambda n: [(900, 900), (900, n), (900, n)]),
    "matmul-few-terms": ("matmul", lambda n: [(900, n), (n, 900), (900, 900)]),
    "color-matrix": ("matmul", lambda n: [(200_000, n), (n, n), (200_000, n)]),
    "matvec-few-columns": ("matvec", lambda n: [(300_000, n), (n,), (300_000,)]),
    "vecmat-few-columns": ("vecmat", lambda n: [(300_000,), (300_000, n), (n,)]),
    "conv-few-inputs": (
        "conv_2d_nhwc_hwcf",
        lambda n: [(1, 66, 66, n), (3, 3, n, 32), (1, 64, 64, 32)],
    ),
    "conv-few-outputs": (
        "conv_2d_nhwc_hwcf",
        lambda n: [(1, 66, 66, 32), (3, 3, 32, n), (1, 64, 64, n)],
    ),
    "conv-few-channels": (
        "conv_2d_nhwc_hwcf",
        lambda n: [(1, 130, 130, n), (3, 3, n, n), (1, 128, 128, n)],
    ),
    "depthwise-few-channels": (
        "depthwise_conv_2d_nhwc_hwc",
        lambda n: [(1, 258, 258, n), (3, 3, n), (1, 256, 256, n)],
    ),
    "channels-to-first": (
        "transpose @ permutation = [2, 0, 1]",
        lambda n: [(500, 500, n), (n, 500, 500)],
    ),
    "channels-to-last": (
        "transpose @ permutation = [1, 2, 0]",
        lambda n: [(n, 500, 500), (500, 500, n)],
    ),
    "sum-over-channels": (_SUM + "[2]", lambda n: [(500, 500, n), (500, 500)]),
    "sum-of-each-channel": (_SUM + "[0, 1]", lambda n: [(500, 500, n), (n,)]),
}
_NCHW, _STRIDE_2 = "conv_2d_nchw_fchw", " {strides = dense<2> : tensor<2xi64>}"
_CONVOLUTIONS: dict[str, tuple[str, Sequence[Sequence[int]]]] = {
    "nchw-1x1": (_NCHW, [(1, 128, 28, 28), (256, 128, 1, 1), (1, 256, 28, 28)]),
    "nchw-3x3-narrow": (_NCHW, [(2, 128, 16, 16), (128, 128, 3, 3), (2, 128, 14, 14)]),
    "nchw-3x3-tiny": (_NCHW, [(1, 256, 9, 9), (256, 256, 3, 3), (1, 256, 7, 7)]),
    "nchw-3x3-stride-2": (_NCHW + _STRIDE_2, [(1, 32, 113, 113), (64, 32, 3, 3), (1, 64, 56, 56)]),
    "nchw-5x5": (_NCHW, [(2, 16, 68, 68), (32, 16, 5, 5), (2, 32, 64, 64)]),
    "nchw-7x7-color": (_NCHW, [(1, 3, 118, 118), (32, 3, 7, 7), (1, 32, 112, 112)]),
    "nchw-depthwise": (
        "depthwise_conv_2d_nchw_chw",
        [(4, 64, 58, 58), (64, 3, 3), (4, 64, 56, 56)],
    ),
    "ncw": ("conv_1d_ncw_fcw", [(2, 64, 1028), (64, 64, 5), (2, 64, 1024)]),
}


@dataclass(frozen=True)
class Workload:
    name: str
    text: str
    """The kernel, in generic form."""
    extents: Sequence[int]
    """The small and the large size, or only one."""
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


def after(pipeline: str, workload: Workload) -> Workload:
    """Return the workload as `pipeline` leaves it."""
    text = print_module(apply(parse(workload.text), pipeline))
    return replace(workload, text=_generic(text))


def _lowered(
    name: str, op: str, shapes: _Shapes, extents: Sequence[int], is_static: bool = False
) -> Workload:
    """Return a linalg op as loops. Its last operand is its output, and `@` in `op` is its body."""
    sizes = (shape if is_static else "?" * len(shape) for shape in shapes(extents[0]))
    *inputs, output = types = [f"memref<{'x'.join(map(str, size))}xf32>" for size in sizes]
    *names, result = "abc"[: len(types)]
    operands = f"ins(%{', %'.join(names)} : {', '.join(inputs)}) outs(%{result} : {output})"
    parameters = ", ".join(f"%{x}: {y}" for x, y in zip("abc", types, strict=False))
    text = f"""func.func @kernel({parameters}) {{
      linalg.{op.replace("@", operands) if "@" in op else f"{op} {operands}"}
      return
    }}"""

    def call(extent: int) -> Call:
        return Call([Buffer("f32", shape, k) for k, shape in enumerate(shapes(extent))])

    return Workload(name, _generic(text, "--convert-linalg-to-loops"), extents, call)


def linalg() -> Iterator[Workload]:
    return (_lowered(name, name, *sizes) for name, sizes in _LINALG.items())


def short_loops() -> Iterator[Workload]:
    """Yield kernels with run-time sizes, of which one turns out to be small."""
    return (_lowered(name, op, shapes, (1, 3, 8, 20)) for name, (op, shapes) in _SHORT.items())


def convolutions() -> Iterator[Workload]:
    """Yield convolutions with constant sizes and channels first."""
    for name, (op, shapes) in _CONVOLUTIONS.items():
        yield _lowered(name, op, lambda _, shapes=shapes: shapes, (1,), is_static=True)


def program(path: Path) -> Workload:
    """Return a whole program. Its sizes are constant, and an `index` counts its time steps."""
    text = path.read_text()
    signature = text[text.index("@kernel(") :].partition(")")[0]

    def call(steps: int) -> Call:
        found = re.findall(r": (?:memref<([\dx]+)x)?([fi]\d+|index)", signature)
        return Call(
            [
                Buffer(type, list(map(int, axes.split("x"))), k)
                if axes
                else (type, steps if type == "index" else 1.5)
                for k, (axes, type) in enumerate(found)
            ]
        )

    return Workload(path.stem, _generic(text), (16,), call)
