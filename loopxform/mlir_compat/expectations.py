"""The `expected-error` and `expected-remark` comments that `--verify-diagnostics` checks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_COMMENT = re.compile(
    r"expected-(?P<kind>error|note|remark|warning)(?P<is_regex>-re)? *"
    r"(?:@(?P<place>[+-]\d{1,9}|above|below|unknown))? *\{\{(?P<text>.*)\}\}\s*$"
)


@dataclass(frozen=True)
class Diagnostic:
    kind: str
    line: int | None
    """None if the diagnostic has no location in the input file."""
    message: str


@dataclass(frozen=True)
class _Expectation:
    comment: re.Match[str]
    comment_line: int
    line: int | None

    def is_met_by(self, diagnostic: Diagnostic) -> bool:
        if (diagnostic.kind, diagnostic.line) != (self.comment["kind"], self.line):
            return False
        text = self.comment["text"]
        if not self.comment["is_regex"]:
            return text in diagnostic.message
        # Only the parts in a second pair of braces are regular expressions.
        parts = re.split(r"\{\{(.*?)\}\}", text)
        pattern = "".join(f"({x})" if k % 2 else re.escape(x) for k, x in enumerate(parts))
        try:
            return re.search(pattern, diagnostic.message) is not None
        except re.error as error:
            problem = f"the regular expression on line {self.comment_line} is invalid"
            raise ValueError(f"{problem}: {error.msg}") from None


def has_expectations(text: str) -> bool:
    return any(map(_COMMENT.search, text.split("\n")))


def _expectations(text: str, line_offset: int) -> Iterator[_Expectation]:
    lines = enumerate(text.split("\n"), line_offset + 1)
    comments = {number: found for number, line in lines if (found := _COMMENT.search(line))}
    for number, comment in comments.items():
        place, line = comment["place"], number
        if place in ("above", "below"):
            while line in comments:
                line += 1 if place == "below" else -1
        else:
            line = None if place == "unknown" else number + int(place or 0)
        yield _Expectation(comment, number, line)


def mismatches(
    text: str, line_offset: int, diagnostics: Sequence[Diagnostic], only_expected: bool
) -> Iterator[Diagnostic]:
    """Yield an error for each unexpected diagnostic, and for each expected one that is missing."""
    by_line: dict[int | None, list[_Expectation]] = {}
    for expectation in (expected := list(_expectations(text, line_offset))):
        by_line.setdefault(expectation.line, []).append(expectation)
    met: set[_Expectation] = set()
    for diagnostic in diagnostics:
        matching = [x for x in by_line.get(diagnostic.line, ()) if x.is_met_by(diagnostic)]
        met.update(matching)
        if not matching and not only_expected:
            message = f"unexpected {diagnostic.kind}: {diagnostic.message}"
            yield Diagnostic("error", diagnostic.line, message)
    for each in expected:
        if each not in met:
            message = f'expected {each.comment["kind"]} "{each.comment["text"]}" was not produced'
            yield Diagnostic("error", each.comment_line, message)
