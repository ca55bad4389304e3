"""Counts the loop-carried values that `remove-dead-successor-inputs` and MLIR each leave.

It also measures how the time of our pass grows with their number.
"""

from collections.abc import Callable
from random import Random

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import ModuleOp

from common import apply, mlir_opt, parse, print_table, seconds
from generators.slots import write_regions
from generators.writer import Writer

OURS = "remove-dead-successor-inputs"
PROGRAMS = 300


def slots(module: ModuleOp) -> int:
    total = 0
    for op in module.walk():
        if isinstance(op, scf.ForOp | affine.ForOp):
            total += len(op.results)
        elif isinstance(op, scf.WhileOp):
            total += len(op.operands) + len(op.results)
    return total


def count_slots() -> None:
    before = ours = theirs = worse = failed = 0
    for seed in range(PROGRAMS):
        writer = Writer(Random(seed))
        write_regions(writer)
        writer.end_kernel()
        canonical = mlir_opt(writer.text(), "--canonicalize", "--mlir-print-op-generic")
        if canonical is None:
            failed += 1
            continue
        module = parse(writer.text())
        before += slots(module)
        left, peer = slots(apply(module, OURS)), slots(parse(canonical))
        ours, theirs, worse = ours + left, theirs + peer, worse + (left > peer)
    header = ("programs", "loop-carried values", "left by ours", "left by MLIR")
    header += ("programs where MLIR leaves fewer",)
    print_table(header, [(PROGRAMS - failed, before, ours, theirs, worse)])


def wide_loop(size: int, source: Callable[[int], str], live: bool) -> ModuleOp:
    types = ", ".join(["i64"] * size)
    return parse(f"""
    func.func @f(%n: index, %end: index, %x: i64) -> i64 {{
      %r:{size} = scf.for %i = %n to %end step %n
          iter_args({", ".join(f"%a{k} = %x" for k in range(size))}) -> ({types}) {{
        %fresh = "test.op"() : () -> i64
        {" ".join(f"%b{k} = arith.addi {source(k)}, %x : i64" for k in range(size))}
        scf.yield {", ".join(f"%b{k}" for k in range(size))} : {types}
      }}
      func.return {"%r#0" if live else "%x"} : i64
    }}""")


def time_slots() -> None:
    def chain(size: int, live: bool) -> ModuleOp:
        return wide_loop(size, lambda k: f"%a{k + 1}" if k + 1 < size else "%fresh", live)

    shapes: dict[str, Callable[[int], ModuleOp]] = {
        "dead chain": lambda size: chain(size, live=False),
        "dead cycle": lambda size: wide_loop(size, lambda k: f"%a{(k + 1) % size}", live=False),
        "live chain": lambda size: chain(size, live=True),
    }
    rows: list[tuple[object, ...]] = []
    for name, make in shapes.items():
        small, large = seconds([(make(500), OURS, 10), (make(5000), OURS, 1)], rounds=3)
        rows.append((name, 1000 * small, 1000 * large, large / small))
    print_table(("shape", "500 iter_args (ms)", "5,000 iter_args (ms)", "ratio"), rows)


if __name__ == "__main__":
    count_slots()
    time_slots()
