"""Writes a generated program, in which `@main` passes constants to each kernel as arguments."""

from collections.abc import Callable
from random import Random

from hypothesis import strategies as st

from generators import PRINTERS

WIDTHS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}


CELLS = 16
BUFFER = f"memref<{CELLS}xi64>"
GRID = "memref<24x24xi64>"
GRID_HELPERS = f"""
func.func private @fill_grid(%grid: {GRID}, %seed: i64) {{
  affine.for %i = 0 to 576 {{
    %n = arith.index_cast %i : index to i64
    %x = arith.muli %n, %seed : i64
    affine.store %x, %grid[%i floordiv 24, %i mod 24] : {GRID}
  }}
  func.return
}}
func.func private @show_grid(%grid: {GRID}) {{
  %factor = arith.constant 1000003 : i64
  %digest = affine.for %i = 0 to 576 iter_args(%old = %factor) -> (i64) {{
    %x = affine.load %grid[%i floordiv 24, %i mod 24] : {GRID}
    %scaled = arith.muli %old, %factor : i64
    %new = arith.addi %scaled, %x : i64
    affine.yield %new : i64
  }}
  func.call @printI64(%digest) : (i64) -> ()
  func.call @printNewline() : () -> ()
  func.return
}}
"""
HELPERS = f"""
func.func private @exit(i32)
func.func private @fill(%buffer: {BUFFER}, %seed: i64) {{
  affine.for %i = 0 to {CELLS} {{
    %n = arith.index_cast %i : index to i64
    %x = arith.muli %n, %seed : i64
    affine.store %x, %buffer[%i] : {BUFFER}
  }}
  func.return
}}
func.func private @show(%buffer: {BUFFER}) {{
  affine.for %i = 0 to {CELLS} {{
    %x = affine.load %buffer[%i] : {BUFFER}
    func.call @printI64(%x) : (i64) -> ()
    func.call @printNewline() : () -> ()
  }}
  func.return
}}
func.func private @scribble(%buffer: {BUFFER}, %x: i64) {{
  affine.store %x, %buffer[1] : {BUFFER}
  func.return
}}
func.func private @exit_unless(%ok: i1) {{
  scf.if %ok {{}} else {{
    %status = arith.constant 0 : i32
    func.call @exit(%status) : (i32) -> ()
    // The checker cannot know that @exit does not return.
    cf.assert %ok, "unreachable"
  }}
  func.return
}}
"""


def signed(number, type):
    half = 1 << (WIDTHS.get(type, 1) - 1)
    return (number + half) % (2 * half) - half


class Writer:
    def __init__(self, random: Random):
        self.random = random
        self.lines = []
        self.arguments = []
        self.buffers = []
        self.unaliased = set()
        self.may_exit = False
        self.names = 0
        self.kernels = []
        self.main = []

    def chance(self, probability):
        return self.random.random() < probability

    def choose(self, options):
        return self.random.choice(list(options))

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def emit(self, line):
        self.lines.append(line)

    def value(self, expression):
        name = self.name()
        self.emit(f"{name} = {expression}")
        return name

    def constant(self, number, type="i64"):
        return self.value(f"arith.constant {signed(number, type)} : {type}")

    def argument(self, number, type="i64"):
        """Return an argument that `@main` sets to `number`, so the passes cannot see its value."""
        self.arguments.append((self.name(), signed(number, type), type))
        return self.arguments[-1][0]

    def buffer(self, type=BUFFER):
        """Return an argument that `@main` fills and prints. It may alias an earlier one."""
        name = self.name()
        memory = self.choose(self.buffers)[1] if self.buffers and self.chance(0.3) else name
        self.buffers.append((name, memory, type))
        return name

    def as_i64(self, value, type):
        if type == "i64":
            return value
        cast = "index_cast" if type == "index" else "extsi"
        return self.value(f"arith.{cast} {value} : {type} to i64")

    def mix(self, values):
        """Return a hash of `values`, so that a wrong value or a wrong order shows in the result."""
        result = factor = self.constant(2 * self.random.randint(1, 99) + 1)
        for value in values:
            scaled = self.value(f"arith.muli {result}, {factor} : i64")
            result = self.value(f"arith.addi {scaled}, {value} : i64")
        return result

    def some(self, values, most=3):
        return self.random.sample(values, self.random.randint(0, min(most, len(values))))

    def print(self, value):
        self.emit(f"func.call @printI64({value}) : (i64) -> ()")
        self.emit("func.call @printNewline() : () -> ()")

    def open(self, header, results):
        """Start an op with `results` results, and return them."""
        names = [self.name() for _ in range(results)]
        self.emit(f"{', '.join(names)} = {header}" if names else header)
        return names

    def terminate(self, terminator, values):
        self.emit(f"{terminator} {', '.join(values)} : {types(values)}" if values else terminator)

    def end_kernel(self) -> None:
        parameters = [(name, name, type) for name, _, type in self.arguments]
        parameters += self.buffers
        marks = dict.fromkeys(self.unaliased, " {llvm.noalias}")
        signature = ", ".join(
            f"{name}: {type}{marks.get(name, '')}" for name, _, type in parameters
        )
        given = ", ".join(value for _, value, _ in parameters)
        kinds = ", ".join(type for _, _, type in parameters)
        kernel = f"@kernel{self.names}"
        self.kernels += [f"func.func {kernel}({signature}) {{", *self.lines, "func.return }"]
        self.lines = [f"{name} = arith.constant {n} : {type}" for name, n, type in self.arguments]
        shows = []
        for memory, type in ((name, type) for name, memory, type in self.buffers if name == memory):
            kind, seed = "_grid" * (type == GRID), self.constant(self.random.randint(2, 99))
            self.emit(f"{memory} = memref.alloca() : {type}")
            self.emit(f"func.call @fill{kind}({memory}, {seed}) : ({type}, i64) -> ()")
            shows.append(f"func.call @show{kind}({memory}) : ({type}) -> ()")
        self.main += [*self.lines, f"func.call {kernel}({given}) : ({kinds}) -> ()", *shows]
        self.lines, self.arguments, self.buffers = [], [], []

    def text(self) -> str:
        calls = {"@fill(": HELPERS, "@fill_grid(": GRID_HELPERS}
        helpers = [text for call, text in calls.items() if any(call in x for x in self.main)]
        main = ["func.func @main() {", *self.main, "func.return }"]
        return "\n".join([PRINTERS, *helpers, *self.kernels, *main])


def types(values):
    return ", ".join(["i64"] * len(values))


def program(random: Random, writes: list[Callable[[Writer], None]]) -> str:
    """Return a program with a kernel per writer, as each native run is slow to start."""
    writer = Writer(random)
    for number, write in enumerate(writes, 1):
        writer.may_exit = number == len(writes)
        write(writer)
        writer.end_kernel()
    return writer.text()


def programs(write, repeat):
    return st.randoms(use_true_random=True).map(lambda random: program(random, [write] * repeat))
