"""Generates parallel loops with reductions, in which each iteration writes its own element."""

from generators.writer import BUFFER, Writer

_MOST_TRIPS = {1: [4], 2: [4, 4], 3: [2, 4, 2]}
"""The largest trip counts for each rank, so that each iteration has its own element.
"""


def _range(w: Writer, most: int):
    lower, step = w.random.randint(-5, 5), w.choose([1, 1, 2, 3])
    trips = min(most, w.choose([-1, 0, 1, 2, 3, 4, 4, 4]))
    return lower, lower + trips * step - w.random.randrange(step), step


def write_parallel(w: Writer) -> None:
    dialect, buffer = w.choose(["scf", "affine", "forall"]), w.buffer()
    shape = w.choose([[1], [2], [2], [1, 1], [1, 1], [1, 2], [2, 1], [3]])
    total = _nest(w, dialect, buffer, shape, [])
    w.print(total or w.constant(0))


def _nest(w, dialect, buffer, shape, outer):
    limits = _MOST_TRIPS[len(outer) + sum(shape)][len(outer) :]
    ranges = [_range(w, most) for most in limits[: shape[0]]]
    indices = [w.name() for _ in ranges]

    def bound(number, keyword=None):
        if dialect == "scf":
            return w.choose([w.constant, w.argument])(number, "index")
        if dialect == "forall":
            return w.argument(number, "index") if w.chance(0.5) else str(number)
        if keyword is None or w.chance(0.5):
            return str(number)
        symbol = f"symbol({w.argument(number, 'index')})"
        return w.choose([symbol, f"{keyword}({symbol}, {number})"])

    lowers, uppers, steps = (
        ", ".join(bound(numbers[position], keyword) for numbers in ranges)
        for position, keyword in enumerate(["max", "min", None])
    )
    dimensions = [*outer, *zip(indices, ranges, strict=True)]
    space = f"({', '.join(indices)}) = ({lowers}) to ({uppers}) step ({steps})"
    if dialect == "forall":
        w.emit(f"scf.forall {space} {{")
        _inside(w, dialect, buffer, shape[1:], dimensions)
        w.emit("}")
        return None
    init = w.constant(0) if outer and w.chance(0.8) else w.argument(7)
    reduction = f"init ({init})" if dialect == "scf" else 'reduce ("addi")'
    (result,) = w.open(f"{dialect}.parallel {space} {reduction} -> i64 {{", 1)
    value = _inside(w, dialect, buffer, shape[1:], dimensions)
    if dialect == "scf":
        a, b, total = w.name(), w.name(), w.name()
        w.emit(f"scf.reduce({value} : i64) {{ ^bb0({a}: i64, {b}: i64):")
        w.emit(f"{total} = arith.addi {a}, {b} : i64\nscf.reduce.return {total} : i64 }} }}")
    else:
        w.emit(f"affine.yield {value} : i64 }}")
    return result


def _inside(w, dialect, buffer, shape, dimensions):
    if shape:
        return _nest(w, dialect, buffer, shape, dimensions)
    cell = w.constant(0, "index")
    for (index, (lower, _, step)), most in zip(
        dimensions, _MOST_TRIPS[len(dimensions)], strict=True
    ):
        trip = f"affine_map<(d0, d1) -> (d0 * {most} + (d1 - {lower}) floordiv {step})>"
        cell = w.value(f"affine.apply {trip}({cell}, {index})")
    access = "affine" if dialect == "affine" else "memref"
    old = w.value(f"{access}.load {buffer}[{cell}] : {BUFFER}")
    new = w.mix([old, *(w.as_i64(index, "index") for index, _ in dimensions)])
    w.emit(f"{access}.store {new}, {buffer}[{cell}] : {BUFFER}")
    return new
