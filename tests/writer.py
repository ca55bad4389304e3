"""The text of a generated program: kernels that `@main` calls with their hidden constants."""

from random import Random

from hypothesis import strategies as st

from native import PRINTERS

WIDTHS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}


def signed(number, type):
    half = 1 << (WIDTHS.get(type, 1) - 1)
    return (number + half) % (2 * half) - half


class Writer:
    def __init__(self, random: Random):
        self.random = random
        self.lines = []
        self.arguments = []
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
        """A value that the passes cannot see."""
        self.arguments.append((self.name(), signed(number, type), type))
        return self.arguments[-1][0]

    def as_i64(self, value, type):
        if type == "i64":
            return value
        cast = "index_cast" if type == "index" else "extsi"
        return self.value(f"arith.{cast} {value} : {type} to i64")

    def mix(self, values):
        """A hash, so that a wrong value or a wrong order shows in the result."""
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
        names = ", ".join(name for name, _, _ in self.arguments)
        kinds = ", ".join(type for _, _, type in self.arguments)
        signature = ", ".join(f"{name}: {type}" for name, _, type in self.arguments)
        kernel = f"@kernel{self.names}"
        self.kernels += [f"func.func {kernel}({signature}) {{", *self.lines, "func.return }"]
        self.main += [f"{name} = arith.constant {n} : {type}" for name, n, type in self.arguments]
        self.main.append(f"func.call {kernel}({names}) : ({kinds}) -> ()")
        self.lines, self.arguments = [], []

    def text(self) -> str:
        return "\n".join(
            [PRINTERS, *self.kernels, "func.func @main() {", *self.main, "func.return }"]
        )


def types(values):
    return ", ".join(["i64"] * len(values))


def programs(write, repeat):
    """Programs of `repeat` kernels each, as starting a native run costs more than making it."""

    def build(random):
        writer = Writer(random)
        for _ in range(repeat):
            write(writer)
            writer.end_kernel()
        return writer.text()

    return st.randoms(use_true_random=True).map(build)
