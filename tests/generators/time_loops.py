"""Generates time loops with several sweeps over two grids, some of them only along a boundary."""

from generators.writer import GRID, WIDTHS, Writer

MIDDLE = 8


def write_time_loop(w: Writer) -> None:
    grids = [w.buffer(GRID), w.buffer(GRID)]
    if w.buffers[0][1] != w.buffers[1][1]:
        w.unaliased.update(grids)
    dialects = w.choose([["scf"], ["affine"], ["scf", "affine"]])
    type = w.choose(["index", "index", "i32"]) if dialects == ["scf"] else "index"
    dynamic = w.choose([0, 0.5, 1])

    def number(options):
        return (w.argument if w.chance(dynamic) else w.constant)(w.choose(options), type)

    lowers = [number([0, 1, 1, 2, -1]) for _ in range(2)]
    uppers = [number([0, *[7, 9, 10] * 5]) for _ in range(2)]

    def open_loop(lower, upper, step=1, is_parallel=False):
        index = w.name()
        if w.choose(dialects) == "affine":
            kind = f"parallel ({index}) = (symbol({lower})) to (symbol({upper}))"
            w.emit(
                f"affine.{kind if is_parallel else f'for {index} = {lower} to {upper} step {step}'} {{"
            )
        elif is_parallel and type == "index":
            w.emit(
                f"scf.parallel ({index}) = ({lower}) to ({upper}) step ({w.constant(1, type)}) {{"
            )
        else:
            w.emit(
                f"scf.for {index} = {lower} to {upper} step {w.constant(step, type)} : {type} {{"
            )
        return index

    def element(grid, point, shifts):
        if type != "index":
            point = [w.value(f"arith.index_cast {x} : {type} to index") for x in point]
        row, column = (
            w.value(f"arith.addi {x}, {w.constant(MIDDLE + w.choose(shifts), 'index')} : index")
            for x in point
        )
        return f"{grid}[{row}, {column}] : {GRID}"

    # The time steps may be at the end of the type, where the bounds of a tile would overflow.
    base = w.choose([*[0] * 7, (1 << WIDTHS[type] - 1) - 11])
    first, last = (number([base + x for x in each]) for each in ([0, 0, 3, -2], [0, 4, 7, 8, 8]))
    time = open_loop(first, last, w.choose([1, 1, 1, 2]))
    for sweep in range(w.choose([1, 2, 2, 3, 4])):
        source, target = w.random.sample(grids, 2)
        source = target if w.chance(0.1) else source
        is_parallel = source != target and bool(w.unaliased & {source}) and w.chance(0.3)
        has_loops = [not sweep or w.chance(0.7) for _ in range(2)]
        point = [
            open_loop(w.choose(lowers), w.choose(uppers), is_parallel=is_parallel)
            if has_loop
            else w.choose([*lowers, *uppers])
            for has_loop in has_loops
        ]
        loads = [
            w.value(f"memref.load {element(source, point, [-2, -1, 0, 0, 1, 2])}")
            for _ in range(w.choose([1, 2]))
        ]
        value = w.mix([*loads, w.as_i64(time, type)])
        w.emit(f"memref.store {value}, {element(target, point, [0])}")
        w.emit("}" * sum(has_loops))
    w.emit("}")
