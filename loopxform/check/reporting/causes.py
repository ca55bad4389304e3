"""The reasons why a check is inconclusive. Each names its cause, and the flag that helps."""

from collections.abc import Iterable

_OTHER_INPUTS = "try more --runs or another --seed"
_NO_FLAG = "no flag helps"

MISSING = f"the new version has no func.func of that name with a body; {_NO_FLAG}"
NEW_SIGNATURE = f"its signature changed, so only its callers can be compared; {_NO_FLAG}"
FEW_FINITE_FLOATS = (
    "the float ops differ, and most results were NaN or infinite, which hides faults;"
    f" {_OTHER_INPUTS}"
)
NO_FLOATS = (
    "the float ops differ, and no run in IEEE arithmetic gave a float to compare; try --native"
)
UNORDERED_EFFECTS = (
    f"the runs differ, but the order of effects in a parallel loop is not fixed; {_NO_FLAG}"
)
UNWRITTEN_MEMORY = (
    "the runs differ only where the original reads memory that was never written;"
    f" {_NO_FLAG}, so initialize it"
)
POSSIBLE_RACE = f"the runs differ, but a parallel loop of the original may have a race; {_NO_FLAG}"
ROUNDING_DECIDES = (
    "the runs differ, but the original lets its floats be reordered, and native runs cannot bound"
    " the effect of rounding here; try without --native"
)
WRAPS = (
    "the last increment of a loop overflows in the new version, so that MLIR compiles the loop"
    " wrongly; try without --native"
)
ALWAYS_ASSERTS = (
    "a cf.assert of the original failed in every run, so the code after it never ran;"
    f" {_OTHER_INPUTS}"
)


def never_finite(output: str) -> str:
    return (
        f"{output} was all NaN or infinite after every run, which hides faults;"
        " try another --seed, or fewer iterations of the loops"
    )


def confined(most: int) -> str:
    return f"one size was not raised above {most}, because the original then goes out of bounds"


def not_native(what: str) -> str:
    return f"{what}; try without --native"


def unspecified(name: str) -> str:
    return not_native(f"the runs differ, but {name} gave an unspecified result in the original")


def foreign(name: str, is_unchanged: bool) -> str:
    text = "is unchanged" if is_unchanged else "has changed"
    return f"{name} cannot be run by the checker; its text {text}; {_NO_FLAG}"


def unsupported(what: str) -> str:
    return f"{what}; try --native"


def unknown_ops(how: str, names: Iterable[str]) -> str:
    return unsupported(f"the runs {how} {', '.join(names)}, which the checker does not know")


def too_long(needed: int, fuel: int) -> str:
    return (
        f"constant trip counts show that a run needs at least {needed} ops, and the fuel is {fuel};"
        " try --native, or a larger --fuel"
    )


def out_of_fuel(what: str, fuel: int | None) -> str:
    """`fuel` is what the original had, or None if it is the new version that ran out."""
    cause = f"needs more than {fuel} ops" if fuel else "takes far longer in the new version"
    return f"{what} {cause}; try --native, or a larger --fuel"


def slower(old_ops: int, new_ops: int) -> str:
    return (
        f"the original ends after {old_ops} ops, but the new version was stopped after {new_ops},"
        " and may be endless or only slower; try --native, or a larger --fuel"
    )


def undefined(what: str) -> str:
    remedy = "try --overflow=exact" if "increment of a loop" in what else _OTHER_INPUTS
    return f"the original has undefined behaviour: {what}; {remedy}"


def no_innermost_loop(discarded: str | None) -> str:
    """`discarded` is the commonest reason why runs were discarded, if any were."""
    rest = f"in other runs, {discarded}" if discarded else _OTHER_INPUTS
    return f"no innermost loop body ran; {rest}"


def size_not_exceeded(
    size: int, remedy: str = "--native, or a larger --fuel or more --runs"
) -> str:
    return f"the new version uses {size} as a size, and no run had a larger size; try {remedy}"
