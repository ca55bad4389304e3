"""Generates loops with iter_args, followed by stores whose elements the loops may also access."""

from generators.writer import BUFFER, Writer, types


def write_accumulators(w: Writer):
    buffers, dialect = [w.buffer(), w.buffer()], w.choose(["affine", "memref"])
    if w.chance(0.7):
        buffers.append(w.value(f"memref.alloca() : {BUFFER}"))
        w.emit(f"func.call @fill({buffers[-1]}, {w.constant(7)}) : ({BUFFER}, i64) -> ()")
    zero, one = w.constant(0, "index"), w.constant(1, "index")
    count, may_stop = w.argument(w.choose([0, 1, 5]), "index"), w.argument(w.chance(0.8), "i1")
    w.emit(f"affine.for {(i := w.name())} = 0 to 4 {{")

    def element(*indices):
        index = w.value(f"affine.apply affine_map<(d0) -> (d0 + {w.choose([0, 0, 1])})>({i})")
        return f"{w.choose(buffers)}[{w.choose([index, index, zero, *indices])}] : {BUFFER}"

    def maybe_stop():
        if w.may_exit and w.chance(0.15):
            w.emit(f"func.call @exit_unless({may_stop}) : (i1) -> ()")

    homes = [element() for _ in range(w.choose([1, 1, 2]))]
    inits = [w.choose([w.constant(3), w.value(f"{dialect}.load {home}")]) for home in homes]
    if w.chance(0.3):
        w.emit(f"{dialect}.store {w.choose([*inits, w.constant(9)])}, {element()}")
    if is_guarded := w.chance(0.4):
        least = w.choose([zero, zero, one])
        w.emit(f"scf.if {w.value(f'arith.cmpi slt, {least}, {count} : index')} {{")
    k, sums = w.name(), [w.name() for _ in homes]
    carried = ", ".join(f"{x} = {init}" for x, init in zip(sums, inits, strict=True))
    bounds = f"0 to {count}" if dialect == "affine" else f"{zero} to {count} step {one}"
    kind = "affine" if dialect == "affine" else "scf"
    header = f"{kind}.for {k} = {bounds} iter_args({carried}) -> ({types(sums)}) {{"
    results = w.open(header, len(sums))
    term = w.value(f"{dialect}.load {element(k)}")
    maybe_stop()
    w.terminate(f"{kind}.yield", [w.mix([x, w.choose(sums), term]) for x in sums])
    w.emit("}")
    maybe_stop()
    for result, home in zip(results, homes, strict=True):
        other = w.value(f"{dialect}.load {element()}") if w.chance(0.3) else result
        stored = w.choose([result, result, w.mix([result, other])])
        w.emit(f"{dialect}.store {stored}, {w.choose([home, home, element()])}")
    w.emit("}" * (1 + is_guarded))
    if len(buffers) > 2:
        w.emit(f"func.call @show({buffers[-1]}) : ({BUFFER}) -> ()")
