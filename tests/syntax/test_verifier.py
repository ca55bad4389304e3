"""Faults that xDSL's verifier lets through. `mlir-opt` confirms each verdict."""

import pytest

from harness.ir import context
from harness.mlir import mlir_opt, needs_mlir
from loopxform.native import ToolFailed
from loopxform.syntax import parse_module
from loopxform.verifier import InvalidIRError, verify

FAULTS = {
    "use before definition": (
        "%a = arith.addi %b, %x : i64\n%b = arith.addi %x, %x : i64",
        "operand 0 is not defined before",
    ),
    "own result": (
        '%r = "scf.execute_region"() ({ scf.yield %r : i64 }) : () -> i64',
        "not defined before",
    ),
    "other branch": (
        "cf.cond_br %c, ^a, ^b\n^a:\n%a = arith.addi %x, %x : i64\ncf.br ^b\n^b:\n%b = arith.addi %a, %a : i64",
        "not defined before",
    ),
    "branch operands": ("cf.br ^a(%x : i64)\n^a:", "1 operands, but 0 block arguments"),
    "for results": (
        '%r = "scf.for"(%n, %n, %n) ({ ^bb0(%i: index): scf.yield }) : (index, index, index) -> i64',
        "0 operands of scf.yield, but 1 results",
    ),
    "if types": (
        "%r = scf.if %c -> (i64) { scf.yield %c : i1 } else { scf.yield %x : i64 }",
        "have i1 at position 0, but the results have i64",
    ),
    "no else": ("%r = scf.if %c -> (i64) { scf.yield %x : i64 }", "no else region"),
    "while terminator": (
        "scf.while () : () -> () { scf.yield } do { scf.yield }",
        "must end in scf.condition",
    ),
    "while yield": (
        "scf.while () : () -> () { scf.condition(%c) } do { scf.yield %x : i64 }",
        "1 operands of scf.yield, but 0 inits",
    ),
    "execute_region": (
        "%r = scf.execute_region -> (i64) { scf.yield }",
        "0 yielded values, but 1 results",
    ),
    "affine yield": (
        "%r = affine.for %i = 0 to 4 iter_args(%a = %x) -> (i64) { affine.yield }",
        "0 operands of affine.yield",
    ),
    "affine rank": (
        "%v = affine.load %m[0, 0] : memref<?xindex>",
        "2 indices for a memref of rank 1",
    ),
    "affine dimension": (
        "scf.for %i = %n to %n step %n { %v = affine.load %m[%i] : memref<?xindex> }",
        "not a valid dimension",
    ),
    "affine symbol": (
        "affine.for %i = 0 to 4 { affine.for %j = 0 to %i {} }",
        "not a valid symbol",
    ),
    "size of an allocation": (
        "affine.for %i = 0 to 4 { %a = memref.alloc(%i) : memref<?xf32>\n%c0 = arith.constant 0 : index\n%d = memref.dim %a, %c0 : memref<?xf32>\naffine.for %j = 0 to %d {} }",
        "not a valid symbol",
    ),
    "float reduction of integers": (
        '%r = "affine.parallel"(%n) <{lowerBoundsGroups = dense<> : tensor<0xi32>, lowerBoundsMap = affine_map<() -> ()>, reductions = [0], steps = [], upperBoundsGroups = dense<> : tensor<0xi32>, upperBoundsMap = affine_map<(d0) -> ()>}> ({ affine.yield %x : i64 }) : (index) -> i64',
        "the reduction 'addf' cannot give a result of type i64",
    ),
    "call type": (
        "func.call @f(%x) : (i64) -> ()",
        "but is called as",
    ),
    "value from outside llvm.func": (
        '"llvm.func"() <{sym_name = "g", function_type = !llvm.func<void ()>}> ({ %a = arith.addi %x, %x : i64\nllvm.return }) : () -> ()',
        "operand 0 is not defined before",
    ),
    "dimension as symbol": (
        "affine.for %i = 0 to 4 { %a = affine.apply affine_map<()[s0] -> (s0)>()[%i] }",
        "used as a symbol",
    ),
}
VALID = {
    "derived symbol": "affine.for %i = 0 to 4 { %s = arith.remsi %n, %n : index\naffine.for %j = 0 to %s {} }",
    "apply on anything": "scf.for %i = %n to %n step %n { %a = affine.apply affine_map<(d0) -> (d0)>(%i) }",
    "later block dominates": "cf.br ^b\n^a:\n%a = arith.addi %b, %b : i64\ncf.br ^c\n^b:\n%b = arith.addi %x, %x : i64\ncf.cond_br %c, ^a, ^b\n^c:",
    "graph region": '"unknown.graph"() ({ %a = arith.addi %b, %x : i64\n%b = arith.addi %x, %x : i64\n"unknown.end"() : () -> () }) : () -> ()',
}


def parse(text):
    return parse_module(context(), text)


def function(body):
    return (
        f"func.func @f(%x: i64, %c: i1, %n: index, %m: memref<?xindex>) {{\n{body}\nfunc.return\n}}"
    )


@pytest.mark.parametrize("name", FAULTS)
def test_the_verifier_names_the_fault(name):
    body, message = FAULTS[name]
    with pytest.raises(InvalidIRError, match=message):
        verify(parse(function(body)))


@needs_mlir
@pytest.mark.parametrize("name", FAULTS)
def test_mlir_rejects_it_too(name):
    with pytest.raises(ToolFailed, match=": error: "):
        mlir_opt(function(FAULTS[name][0]))


@needs_mlir
@pytest.mark.parametrize("name", VALID)
def test_what_mlir_accepts_passes(name):
    verify(parse(mlir_opt(function(VALID[name]), "--mlir-print-op-generic")))


def test_an_induction_variable_used_outside_its_loop_is_rejected():
    module = parse(function('affine.for %i = 0 to 4 {}\n"test.op"(%n) : (index) -> ()'))
    loop, user, _ = module.ops.first.body.ops
    user.operands = loop.body.block.args
    with pytest.raises(InvalidIRError, match="not defined before"):
        verify(module)
