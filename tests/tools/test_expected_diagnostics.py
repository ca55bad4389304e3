"""`--verify-diagnostics` with `expected-error` and `expected-remark` comments."""

import pytest
from test_flags import opt  # noqa: F401

# ruff: noqa: F811

BAD = "affine.for %i = 0 to 4 { affine.for %j = 0 to %i {} }"
NEST = """func.func @f() {
  // expected-remark @below {{TEXT}}
  affine.for %i = 0 to 4 { affine.for %j = 0 to 4 { "test.op"() : () -> () } }
  return
}"""
SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %loop = transform.structured.match ops{["affine.for"]} in %root
      : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %loop, "found" : !transform.any_op
    // expected-error @below {{transform.loop.unroll}}
    transform.loop.unroll %root {factor = 2} : !transform.any_op
    transform.yield
  }
}"""


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (BAD + " // expected-error {{valid symbol}}", []),
        ("// expected-error @+2 {{valid symbol}}\r\n\r\n" + BAD, []),
        ("// expected-error@below {{valid}}\n// expected-error @below {{symbol}} \n" + BAD, []),
        (BAD + "\n// expected-error @above {{valid}}\n// expected-error @-2 {{symbol}}", []),
        (BAD + " // expected-error-re {{operand {{[0-9]+}} is}}", []),
        ("module {}\n// -----\nx.y // expected-error {{unknown op}}", ["--split-input-file"]),
        ("// expected-error @unknown {{zz}}", ["-p", "coalesce{loop=zz}"]),
        (NEST.replace("TEXT", "merged"), ["-p", "coalesce{remarks=true}"]),
        (NEST.replace("TEXT", "found") + SCRIPT, ["--transform-interpreter"]),
    ],
)
def test_expected_diagnostics_pass_silently(opt, text, flags):
    assert opt(text, "--verify-diagnostics", *flags)[::2] == (0, "")


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        ("module {} // expected-error {{x}}", [':1: error: expected error "x" was not produced']),
        (BAD + " // expected-error {{other}}", [":1: error: unexpected error: 'aff", '"other"']),
        (BAD + " // expected-remark {{symbol}}", ["unexpected error", "expected remark"]),
        (BAD + "\n// expected-error {{symbol}}", [":1: error: unexp", ":2: error: expected"]),
        (BAD + " // expected-error {{v.lid}}", ["unexpected error", "not produced"]),
        (BAD + " // expected-error-re {{a{{[}}}}", ["expression on line 1 is invalid"]),
        (BAD + " // expected-error {{symbol}}\n// -----\n" + BAD, [":3: error: unexpected"]),
        (NEST.replace("TEXT", "tiled"), [":3: error: unexpected remark: coalesce", ":2: error"]),
    ],
)
def test_a_mismatch_fails(opt, text, messages):
    flags = "--verify-diagnostics", "--split-input-file", "-pcoalesce{remarks=true}"
    status, _, error = opt(text, *flags)
    assert status == 1
    assert all(x in line for x, line in zip(messages, error.splitlines(), strict=True)), error


def test_only_expected_tolerates_other_diagnostics(opt):
    flags = "--verify-diagnostics=only-expected", "--split-input-file"
    assert opt(BAD + " // expected-error {{symbol}}\n// -----\n" + BAD, *flags)[0] == 0
    assert opt(BAD + " // expected-error {{other}}", *flags)[0] == 1


def test_without_comments_the_error_is_printed_and_excused(opt):
    status, output, error = opt(BAD, "--verify-diagnostics")
    assert (status, error) == (0, "")
    assert "not a valid symbol" in output
