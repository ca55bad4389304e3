"""Generates perfect nests that update a grid in place, so that they need skewing."""

from generators.writer import GRID, Writer, signed

MIDDLE = 10


def write_stencil(w: Writer, depth: int | None = None) -> None:
    """Write a nest of two or three loops. The outermost one is often a time loop."""
    grid, dialects = w.buffer(GRID), w.choose([["scf"], ["scf"], ["affine"], ["scf", "affine"]])
    type = w.choose(["index", "index", "i32", "i8"]) if dialects == ["scf"] else "index"
    mark = "{unsignedCmp}" * (dialects == ["scf"] and w.chance(0.2))
    dynamic, depth = w.choose([0, 0.5, 1]), depth or w.choose([2, 2, 3])

    def number(n):
        return (w.argument if w.chance(dynamic) else w.constant)(n, type)

    # The ranges lie near `base`, which may be at the end of the type.
    base = w.choose([*[0] * 6, -3, 118 if type == "i8" else 1 << 20, (1 << 63) - 12])
    base = max(signed(base, type), 0) if mark else signed(base, type)
    ranges = [
        (number(base + w.choose([0, 0, 1])), number(base + w.choose([0, 3, *[5, 6, 7] * 3])))
        for _ in range(depth)
    ]
    origin, slot = w.constant(base, type), w.argument(1) if w.chance(0.3) else None
    indices, loops = [], []
    for lower, upper in ranges:
        dialect, step, index = w.choose(dialects), w.choose([1, 1, 1, 2, 3]), w.name()
        if indices and w.chance(0.1) and (dialect == "scf" or dialects == ["affine"]):
            lower = indices[-1]
        if dialect == "affine":
            lower, upper = (f"affine_map<(d0) -> (d0)>({x})" for x in (lower, upper))
        else:
            step = number(step) if w.chance(0.2) else w.constant(step, type)
        init, slot = slot, slot and w.name()
        carried = f"iter_args({slot} = {init}) -> (i64)" if slot else ""
        header = f"{dialect}.for {index} = {lower} to {upper} step {step} {carried}"
        loops.append(
            (dialect, w.open(header + f" : {type}" * (type != "index") + " {", bool(slot)))
        )
        indices.append(index)

    places = [w.value(f"arith.subi {x}, {origin} overflow<nsw> : {type}") for x in indices]
    if type != "index":
        places = [w.value(f"arith.index_cast {x} : {type} to index") for x in places]
    followed = places[-2:] if w.chance(0.6) else [w.constant(0, "index"), places[-1]]

    def element(shifts):
        shifts = [w.constant(MIDDLE + w.choose(shifts), "index") for _ in followed]
        row, column = (
            w.value(f"arith.addi {x}, {y} overflow<nsw> : index")
            for x, y in zip(followed, shifts, strict=True)
        )
        return f"{grid}[{row}, {column}] : {GRID}"

    loads = [
        w.value(f"memref.load {element([-2, -1, 0, 0, 1, 2])}") for _ in range(w.choose([1, 3, 3]))
    ]
    value = w.mix([*loads, *(w.as_i64(x, type) for x in indices)])
    w.emit(f"memref.store {value}, {element([0])}")
    yielded = [w.value(f"arith.addi {slot}, {value} : i64")] if slot else []
    for dialect, results in reversed(loops):
        w.terminate(f"{dialect}.yield", yielded)
        w.emit(f"}} {mark}")
        yielded = results
    if yielded:
        w.print(yielded[0])
