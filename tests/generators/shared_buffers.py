"""Generates nests over shared buffers, and finds their true dependences by running them."""

from dataclasses import dataclass, field

from generators.nests import Nest as Ranges
from generators.writer import GRID, WIDTHS, Writer

MIDDLE = 11


@dataclass
class Sum:
    """A constant plus multiples of the indices of the loops around it."""

    offset: int
    factors: tuple = ()

    def at(self, trip):
        return self.offset + sum(n * index for n, index in zip(self.factors, trip, strict=False))


@dataclass
class Access:
    buffer: str
    subscripts: list
    is_write: bool


@dataclass
class Nest:
    lower: Sum
    upper: Sum
    step: int
    body: list
    """Inner nests and statements. A statement is a list of accesses that ends in a store."""


@dataclass
class Shapes:
    w: Writer
    buffers: list
    usual: dict = field(default_factory=dict)
    """For each buffer, the loop that each subscript usually follows, so that reordering is
    sometimes legal.
    """

    def subscripts(self, buffer, depth, is_write):
        w = self.w
        usual = self.usual.setdefault(buffer, w.choose([(0, 1), (0, 1), (1, 0), (0, 2), (2, 1)]))
        sums = []
        for level in usual:
            factors = [int(k == level) for k in range(depth)]
            if w.chance(0.08):
                factors[w.random.randrange(depth)] = w.choose([-1, 0, 1])
            shift = w.choose([-1, 1, 2]) if w.chance(0.1 if is_write else 0.25) else 0
            sums.append(Sum(MIDDLE + shift, tuple(factors)))
        return sums

    def statement(self, depth):
        kinds = [False] * self.w.choose([0, 1, 1, 2]) + [True]
        buffers = [self.w.choose(self.buffers) for _ in kinds]
        return [
            Access(x, self.subscripts(x, depth, y), y) for x, y in zip(buffers, kinds, strict=True)
        ]

    def range(self, depth):
        w = self.w
        lower, upper = Sum(w.choose([0, 0, 0, 1, -1])), Sum(w.choose([-1, 2, 3, 4, 4, 4, 4]))
        if depth and w.chance(0.25):
            outer = tuple(int(k == depth - 1) for k in range(depth))
            moving = Sum(w.choose([0, 1]), outer)
            windows = [(Sum(-1, outer), Sum(2, outer))] if depth == 1 else []
            lower, upper = w.choose([(moving, upper), (lower, moving), *windows])
        return lower, upper, w.choose([1, 1, 1, 1, 2])

    def nests(self, depth, most):
        """Return one nest, or two over the same range."""
        bounds = self.range(depth)
        return [Nest(*bounds, self.body(depth + 1, most)) for _ in range(1 + self.w.chance(0.25))]

    def body(self, depth, most):
        w = self.w
        if depth == most:
            return [self.statement(depth) for _ in range(w.choose([1, 1, 2]))]
        before, after = ([self.statement(depth)] * w.chance(0.15) for _ in range(2))
        return [*before, *self.nests(depth, most), *after]


def runs(items, trip=()):
    """Yield each instance of an access, with the enclosing indices and the element it accesses."""
    for item in items:
        if isinstance(item, Nest):
            for index in range(item.lower.at(trip), item.upper.at(trip), item.step):
                yield from runs(item.body, (*trip, index))
        else:
            for access in item:
                yield access, trip, (access.buffer, *(x.at(trip) for x in access.subscripts))


def accesses(items):
    """Yield the accesses in the order of the text."""
    for item in items:
        yield from accesses(item.body) if isinstance(item, Nest) else item


def true_dependences(nest):
    """Return (source, its indices, sink, its indices) tuples.

    Accesses are numbered in text order.
    """
    number = {id(access): k for k, access in enumerate(accesses([nest]))}
    earlier, found = {}, set()
    for access, trip, cell in runs([nest]):
        for other, other_trip in earlier.setdefault(cell, []):
            if access.is_write or other.is_write:
                found.add((number[id(other)], other_trip, number[id(access)], trip))
        earlier[cell].append((access, trip))
    return found


@dataclass
class Text:
    w: Writer
    dialect: str
    dynamic: float = 0
    slot: str | None = None
    """The op that updates a value carried through all loops, if there is one."""
    shared: list = field(default_factory=list)
    symbols: dict = field(default_factory=dict)

    def number(self, number):
        w = self.w
        if number not in self.symbols or w.chance(0.1):
            make = w.argument if w.chance(self.dynamic) else w.constant
            lines, w.lines = w.lines, []
            self.symbols[number] = make(number, "index")
            lines[:0], w.lines = w.lines, lines
        return self.symbols[number]

    def index(self, sum, indices, is_bound=False):
        w = self.w
        terms = [(n, x) for n, x in zip(sum.factors, indices, strict=False) if n]
        if is_bound and not terms:
            return self.number(sum.offset)
        if self.dialect == "affine" and is_bound:
            return f"affine_map<(d0) -> (d0 + {sum.offset})>({terms[0][1]})"
        if self.dialect == "affine":
            return " + ".join([*(f"{x} * {n}" for n, x in terms), str(sum.offset)])
        value = w.constant(sum.offset, "index")
        for n, x in terms:
            value = w.value(f"arith.{'addi' if n > 0 else 'subi'} {value}, {x} : index")
        return value

    def statement(self, statement, indices, slot):
        w, kind = self.w, "affine" if self.dialect == "affine" else "memref"
        values = [w.as_i64(index, "index") for index in indices] + w.some(self.shared, 1)
        for access in statement:
            cell = (
                f"{access.buffer}[{', '.join(self.index(x, indices) for x in access.subscripts)}]"
            )
            if access.is_write:
                values.append(w.mix(values))
                w.emit(f"{kind}.store {values[-1]}, {cell} : {GRID}")
            else:
                values.append(w.value(f"{kind}.load {cell} : {GRID}"))
        self.shared = values[-2:] * w.chance(0.2)
        if self.slot == "hash":
            return w.mix([slot, values[-1]])
        return slot and w.value(f"arith.{self.slot} {slot}, {values[-1]} : i64")

    def items(self, items, indices, slot):
        for item in items:
            write = self.nest if isinstance(item, Nest) else self.statement
            slot = write(item, indices, slot)
        self.shared = []
        return slot

    def nest(self, nest, indices, init):
        w = self.w
        lower, upper = (self.index(x, indices, is_bound=True) for x in (nest.lower, nest.upper))
        step = nest.step if self.dialect == "affine" else self.number(nest.step)
        index, slot = w.name(), init and w.name()
        carried = f"iter_args({slot} = {init}) -> (i64)" if init else ""
        header = f"{self.dialect}.for {index} = {lower} to {upper} step {step} {carried} {{"
        results = w.open(header, bool(init))
        last = self.items(nest.body, [*indices, index], slot)
        w.terminate(f"{self.dialect}.yield", [last] if init else [])
        w.emit("}")
        return results[0] if init else None


def write_grids(w: Writer) -> None:
    """Write a nest over two arguments, which may be the same buffer or may be marked distinct."""
    grids = [w.buffer(GRID) for _ in range(2)]
    if w.chance(0.7) and w.buffers[-1][1] == grids[1]:
        w.unaliased.update(grids)
    text = Text(w, w.choose(["scf", "affine"]), w.choose([0, 0.5, 1]))
    text.slot = w.choose([None, None, None, "addi", "xori", "maxsi", "hash"])
    nests = Shapes(w, grids).nests(0, w.choose([2, 2, 3]))
    if total := text.items(nests, [], text.slot and w.argument(5)):
        w.print(total)


def write_ranges(w: Writer) -> None:
    """Write a band with ranges at the limits of their types, whose body only adds to a sum."""
    dialect = w.choose(["scf", "scf", "affine"])
    ranges = Ranges(w, dialect, None, dialect == "scf" and w.chance(0.3), w.choose([0, 0.3, 1]), 0)
    slot, indices, results, reached = w.argument(3), [], [], True
    for _ in range(w.choose([2, 2, 3])):
        type = "index" if dialect == "affine" else w.choose(WIDTHS)
        bounds, numbers = ranges.header(type, reached, indices)
        reached = reached and numbers[0] < numbers[1]
        init, slot, index = slot, w.name(), w.name()
        header = f"{dialect}.for {index} = {bounds} iter_args({slot} = {init}) -> (i64)"
        results += w.open(header + ("" if type == "index" else f" : {type}") + " {", 1)
        indices.append((index, type, numbers))
    term = w.mix(ranges.read(indices))
    square = w.value(f"arith.muli {term}, {term} : i64")
    for value in [w.value(f"arith.addi {slot}, {square} : i64"), *results[:0:-1]]:
        w.emit(f"{dialect}.yield {value} : i64 }} {'{unsignedCmp}' * ranges.unsigned}")
    w.print(results[0])
