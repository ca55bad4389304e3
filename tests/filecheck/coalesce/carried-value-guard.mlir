// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// The carried-value guard declines a nest unless the iter_args of its loops pair up one to one.
// Each case checks the reason, and the second RUN line checks that the IR is unchanged. For nests
// that pass the guard, see @iter_args in scf.mlir and @chained_reduction in affine.mlir.

// %a stays the same for a whole run of the inner loop, so it cannot share an iter_arg with %b.
// CHECK:       @outer_iter_arg_read_in_body: scf.for #1 (%i): not merged: the nest carries a value: %a has a use besides being the init of %b
func.func @outer_iter_arg_read_in_body(%x: i64, %lb: index, %ub: index, %step: index) {
  %r = scf.for %i = %lb to %ub step %step iter_args(%a = %x) -> (i64) {
    %s = scf.for %j = %lb to %ub step %step iter_args(%b = %a) -> (i64) {
      %next = arith.addi %b, %a : i64
      scf.yield %next : i64
    }
    scf.yield %s : i64
  }
  func.return
}

// -----

// %acc starts from %x each time. The whole nest is declined, though only loop %k has an iter_arg.
// CHECK:       @restarts: affine.for #1 (%i): not merged: the nest carries a value: %acc restarts on each outer iteration
// CHECK-NEXT:  @restarts: affine.for #2 (%j): not merged: the nest carries a value: %acc restarts on each outer iteration
func.func @restarts(%x: i64) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %r = affine.for %k = 0 to 4 iter_args(%acc = %x) -> (i64) {
        %next = "test.op"(%acc) : (i64) -> i64
        affine.yield %next : i64
      }
    }
  }
  func.return
}

// -----

// %copy never changes, so reading it is the same as reading the outer iter_arg %a.
// CHECK:       @outer_iter_arg_read_through_a_copy: {{.*}} not merged: the nest carries a value: %a has a use besides being the init of %b
func.func @outer_iter_arg_read_through_a_copy(%x: i64) {
  %r = affine.for %i = 0 to 4 iter_args(%a = %x) -> (i64) {
    %s:2 = affine.for %j = 0 to 4 iter_args(%b = %a, %copy = %a) -> (i64, i64) {
      %next = arith.addi %b, %copy : i64
      affine.yield %next, %copy : i64, i64
    }
    affine.yield %s#0 : i64
  }
  func.return
}

// -----

// The two values swap places once per outer iteration.
// CHECK:       @permuted: {{.*}} not merged: the nest carries a value: the result of %c is not yielded back to %a
func.func @permuted(%x: i64, %y: i64) {
  %r:2 = affine.for %i = 0 to 4 iter_args(%a = %x, %b = %y) -> (i64, i64) {
    %s:2 = affine.for %j = 0 to 4 iter_args(%c = %a, %d = %b) -> (i64, i64) {
      %next:2 = "test.op"(%c, %d) : (i64, i64) -> (i64, i64)
      affine.yield %next#0, %next#1 : i64, i64
    }
    affine.yield %s#1, %s#0 : i64, i64
  }
  func.return
}

// -----

// The inner result also feeds a second outer iter_arg.
// CHECK:       @result_yielded_twice: {{.*}} not merged: the nest carries a value: the result of %c has a use besides being yielded
func.func @result_yielded_twice(%x: i64, %y: i64) {
  %r:2 = affine.for %i = 0 to 4 iter_args(%a = %x, %b = %y) -> (i64, i64) {
    %s = affine.for %j = 0 to 4 iter_args(%c = %a) -> (i64) {
      %next = "test.op"(%c) : (i64) -> i64
      affine.yield %next : i64
    }
    affine.yield %s, %s : i64, i64
  }
  func.return
}

// -----

// %a is updated between the loops, so a merged loop would update it too often.
// CHECK:       @per_row: {{.*}} not merged: the nest carries a value: %a changes once per outer iteration
func.func @per_row(%x: i64) {
  %r = affine.for %i = 0 to 4 iter_args(%a = %x) -> (i64) {
    %next = arith.addi %a, %a : i64
    affine.for %j = 0 to 4 {
    }
    affine.yield %next : i64
  }
  func.return
}
