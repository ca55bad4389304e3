"""One small program per kind of fault seen in other implementations, with its right output."""

import re

import pytest

from harness.cases import CASES, expected
from harness.ir import SEARCH, apply_unverified, context
from harness.mlir import needs_mlir, run
from loopxform.syntax import parse_module, print_module
from loopxform.verifier import verify

PIPELINES = [
    "coalesce",
    "for-to-while",
    "coalesce,for-to-while",
    "remove-dead-successor-inputs",
    "affine-to-scf",
    "coalesce{imperfect=true}",
    "coalesce{indices=count}",
    "coalesce{imperfect=true indices=count}",
    "coalesce{irregular=true attributes=innermost}",
    "normalize-loops,parallel-to-for",
    "scf-to-cf",
    "coalesce,affine-to-scf,for-to-while,scf-to-cf",
    "for-to-while,while-to-for,unswitch,hoist-invariants,scalar-replace,peel,unroll{factor=2}",
    "peel{at=front},unroll,scalar-replace",
    "split",
    "software-pipeline",
    "software-pipeline{stages=4}",
    "optimize-loops",
    "optimize-loops{versioning=true}",
    "fuse,interchange,parallelize",
    "privatize,parallelize",
    "multi-buffer",
    "tile{sizes=3},generate-copies,multi-buffer",
    "version-loops,hoist-invariants,scalar-replace,distribute,parallelize",
    "distribute,unroll-and-jam{factor=2},tile{sizes=2,3}",
]


def pipelines_for(case):
    """Return the pipelines with the pass that the case is named for, and a sample of the others."""
    own = [
        each for each in PIPELINES if case.stem.partition("-")[0] in each.replace("multi-", "multi")
    ]
    if SEARCH or not own:
        return PIPELINES
    return dict.fromkeys([*own, *PIPELINES[CASES.index(case) % 6 :: 6]])


def in_one_program(modules):
    """Combine the cases into one program, as starting MLIR's tools costs more than a case does."""
    declarations = re.compile(r"^  func.func private @\w+\(.*[^{\n]$", re.MULTILINE)
    shared = declarations.findall(modules[0])
    external = {re.search(r"@\w+", line)[0] for line in shared}
    parts = []
    for number, text in enumerate(modules):
        body = declarations.sub("", text).strip().removeprefix("builtin.module {").removesuffix("}")
        body = re.sub(
            r"@\w+", lambda x, n=number: x[0] if x[0] in external else f"{x[0]}_{n}", body
        )
        parts.append(re.sub(r'(sym_name = "\w+)', rf"\1_{number}", body))
    calls = [f"func.call @main_{number}() : () -> ()" for number in range(len(modules))]
    return "\n".join([*shared, *parts, "func.func @main() {", *calls, "func.return }"])


@needs_mlir
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_each_pipeline_keeps_the_expected_output(case):
    text = case.read_text()
    module = parse_module(context(), text)
    # MLIR's own lowering of a loop that wraps would never end.
    last = ",for-to-while" if "// WRAPS" in text else ""
    # Many pipelines give the same text, which needs to be verified and run only once.
    outputs = {}
    for each in pipelines_for(case):
        result = apply_unverified(module.clone(), each + last)
        if (output := print_module(result)) not in outputs:
            verify(result)
            outputs[output] = each
    # A case that exits would keep the outputs after it from running.
    programs = list(outputs) if "@exit" in text else [in_one_program(list(outputs))]
    words = [word for program in programs for word in run(program)]
    length = len(expected(case))
    printed = {x: words[k * length : (k + 1) * length] for k, x in enumerate(outputs.values())}
    assert printed == dict.fromkeys(outputs.values(), expected(case))
    assert len(words) == length * len(outputs)
