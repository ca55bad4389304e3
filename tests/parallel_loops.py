"""Generates parallel loops with reductions, whose trips write cells of their own."""

from writer import BUFFER, Writer


def _range(w: Writer):
    lower, step = w.random.randint(-5, 5), w.choose([1, 1, 2, 3])
    return lower, lower + w.choose([-1, 0, 1, 2, 3, 4, 4]) * step - w.random.randrange(step), step


def write_parallel(w: Writer) -> None:
    dialect, buffer = w.choose(["scf", "affine"]), w.buffer()
    ranges = [_range(w) for _ in range(w.choose([1, 2, 2]))]
    indices = [w.name() for _ in ranges]

    def bound(number, keyword=None):
        if dialect == "scf":
            return w.choose([w.constant, w.argument])(number, "index")
        if keyword is None or w.chance(0.5):
            return str(number)
        symbol = f"symbol({w.argument(number, 'index')})"
        return w.choose([symbol, f"{keyword}({symbol}, {number})"])

    lowers, uppers, steps = (
        ", ".join(bound(numbers[position], keyword) for numbers in ranges)
        for position, keyword in enumerate(["max", "min", None])
    )
    reduction = f"init ({w.argument(7)})" if dialect == "scf" else 'reduce ("addi")'
    header = f"{dialect}.parallel ({', '.join(indices)}) = ({lowers}) to ({uppers}) step ({steps})"
    (result,) = w.open(f"{header} {reduction} -> i64 {{", 1)
    cell = w.constant(0, "index")
    for index, (lower, _, step) in zip(indices, ranges, strict=True):
        trip = f"affine_map<(d0, d1) -> (d0 * 4 + (d1 - {lower}) floordiv {step})>"
        cell = w.value(f"affine.apply {trip}({cell}, {index})")
    access = "memref" if dialect == "scf" else "affine"
    old = w.value(f"{access}.load {buffer}[{cell}] : {BUFFER}")
    new = w.mix([old, *(w.as_i64(index, "index") for index in indices)])
    w.emit(f"{access}.store {new}, {buffer}[{cell}] : {BUFFER}")
    if dialect == "scf":
        w.emit(f"scf.reduce({new} : i64) {{ ^bb0(%a: i64, %b: i64):")
        w.emit("%sum = arith.addi %a, %b : i64\nscf.reduce.return %sum : i64 } }")
    else:
        w.emit(f"affine.yield {new} : i64 }}")
    w.print(result)
