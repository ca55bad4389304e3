"""Loops whose bodies test their index, with bounds and points near the ends of their type."""

from generators.writer import WIDTHS, Writer

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


def _operand(w: Writer, number, type):
    return w.constant(number, type) if w.chance(0.35) else w.argument(number, type)


def write_scf_tests(w: Writer):
    type, unsigned = w.choose(["i8", "i8", "i32", "i64", "index", "index"]), w.chance(0.3)
    width, step = WIDTHS[type], w.choose([1, 1, 1, 2, 3, 5])
    least = 0 if unsigned else -(1 << width - 1)
    most = least + (1 << width) - 1
    lower = w.choose([0, 0, 3, max(-7, least), least, most - 9, (least + most) // 2 - 3])
    upper = min(max(lower + w.random.randint(-2, 14), least), most)

    def point():
        near = [lower + w.random.randint(-2, 12)] * 4
        return w.choose([*near, upper, upper - 1, least, most])

    bounds = [_operand(w, x, type) for x in (lower, upper, step)]
    points = [_operand(w, point(), type) for _ in range(2)]
    wide = _operand(w, w.choose([point(), 1 << 40, -(1 << 40)]), "i64")
    start, i, total = w.constant(1), w.name(), w.name()
    header = "scf.for {} = {} to {} step {}".format(i, *bounds)
    (result,) = w.open(f"{header} iter_args({total} = {start}) -> (i64) : {type} {{", 1)

    def comparison():
        predicate = w.choose([x for x in PREDICATES if x[0] != "us"[unsigned] or w.chance(0.2)])
        a, b, kind = i, w.choose([*points, *points, *bounds[:2]]), type
        if w.chance(0.2):
            a = w.value(f"arith.{w.choose(['addi', 'muli'])} {a}, {w.constant(2, type)} : {type}")
        if w.chance(0.2):
            b = w.value(f"arith.subi {b}, {w.constant(1, type)} : {type}")
        if w.chance(0.15):
            a, b, kind = w.as_i64(a, type), wide, "i64"
        a, b = w.random.sample([a, b], 2)
        return w.value(f"arith.cmpi {predicate}, {a}, {b} : {kind}")

    seen = [total, w.as_i64(i, type)]
    for _ in range(w.random.randint(1, 2)):
        test = comparison()
        if w.chance(0.3):
            test = w.value(f"arith.{w.choose(['andi', 'ori', 'xori'])} {test}, {comparison()} : i1")
        if w.chance(0.25):
            seen.append(w.value(f"arith.select {test}, {seen[1]}, {w.constant(77)} : i64"))
            continue
        seen += w.open(f"scf.if {test} -> (i64) {{", 1)
        w.terminate("scf.yield", [w.mix(seen[1:2])])
        w.emit("} else {")
        w.terminate("scf.yield", [w.constant(5)])
        w.emit("}")
    if w.chance(0.3):
        kind = w.choose(["minsi", "maxsi", "minui", "maxui"])
        seen.append(w.as_i64(w.value(f"arith.{kind} {i}, {points[0]} : {type}"), type))
    w.terminate("scf.yield", [w.mix(seen)])
    w.emit("} {unsignedCmp}" if unsigned else "}")
    w.print(result)


def write_affine_tests(w: Writer):
    n, m = (_operand(w, w.random.randint(-2, 14), "index") for _ in range(2))
    # A limit near 2^63 must not overflow in a new bound, although no test of it overflows.
    far = w.argument(w.choose([(1 << 63) - 1, 4]), "index")
    t, i, outer, total = (w.name() for _ in range(4))
    operands = f"({t})[{n}, {m}]"

    def invariant():
        factors = (w.choose([0, 0, 1, 2]), w.choose([0, 1]), w.choose([0, 0, -1, 1]))
        return "t * {} + n * {} + m * {}".format(*factors) + f" + {w.random.randint(-3, 3)}"

    def gap():
        factor = w.choose([1, 1, 1, 2, 3])
        return w.choose([f"i * {factor} - ({invariant()})", f"{invariant()} - i * {factor}"])

    lower = w.choose(["0", "0", "t", "t * 2, 1", "t + 1"])
    upper = w.choose(["n", "n + t * 2", "n, t + 6", "12"])
    start = w.constant(1)
    (result,) = w.open(f"affine.for {t} = 0 to 3 iter_args({outer} = {start}) -> (i64) {{", 1)
    (inner,) = w.open(
        f"affine.for {i} = max affine_map<(t)[n, m] -> ({lower})>{operands}"
        f" to min affine_map<(t)[n, m] -> ({upper})>{operands} step {w.choose([1, 1, 1, 2, 3])}"
        f" iter_args({total} = {outer}) -> (i64) {{",
        1,
    )
    seen, operands = [total, w.as_i64(i, "index")], f"({i}, {t})[{n}, {m}, {far}]"
    for _ in range(w.random.randint(1, 2)):
        if w.chance(0.3):
            j, count = w.name(), w.name()
            seen += w.open(
                f"affine.for {j} = max affine_map<(i, t)[n, m, f] -> (i, {invariant()})>{operands}"
                f" to min affine_map<(i, t)[n, m, f] -> (i + 3, {invariant()})>{operands}"
                f" iter_args({count} = {start}) -> (i64) {{",
                1,
            )
            w.terminate("affine.yield", [w.mix([count, w.as_i64(j, "index")])])
        else:
            tests = [f"{gap()} {w.choose(['>=', '>=', '=='])} 0" for _ in range(w.choose([1, 2]))]
            tests += ["f - i >= 0"] * w.chance(0.2)
            condition = f"affine_set<(i, t)[n, m, f] : ({', '.join(tests)})>{operands}"
            seen += w.open(f"affine.if {condition} -> i64 {{", 1)
            w.terminate("affine.yield", [w.mix(seen[1:2])])
            w.emit("} else {")
            w.terminate("affine.yield", [w.constant(5)])
        w.emit("}")
    w.terminate("affine.yield", [w.mix(seen)])
    w.emit("}")
    w.terminate("affine.yield", [inner])
    w.emit("}")
    w.print(result)


def write_index_tests(w: Writer):
    w.choose([write_scf_tests, write_affine_tests])(w)
