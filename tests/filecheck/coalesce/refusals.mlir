// RUN: xdsl-opt %s --split-input-file -p 'coalesce{remarks=true}' 2>&1 >%t.after | FileCheck %s
// A refused nest is untouched.
// RUN: xdsl-opt %s --split-input-file >%t.before
// RUN: diff %t.before %t.after

// The outer value is fixed for a whole run of the inner loop.
// CHECK: @captured: scf.for #1 (%i): not merged: the nest carries a value: %a has a use besides starting %b
func.func @captured(%x: i64, %lb: index, %ub: index, %step: index) {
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

// The whole band is refused, though only its innermost loop carries a value.
// CHECK:      @restarts: affine.for #1 (%i): not merged: the nest carries a value: %acc restarts on each outer iteration
// CHECK-NEXT: @restarts: affine.for #2 (%j): not merged: the nest carries a value: %acc restarts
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

// An invariant slot stands for its init, so reading it reads the outer value.
// CHECK: @captured_through_invariant: {{.*}} %a has a use besides starting %b
func.func @captured_through_invariant(%x: i64) {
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

// CHECK: @permuted: {{.*}} the result of %c is not yielded back to %a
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

// CHECK: @result_yielded_twice: {{.*}} the result of %c has a use besides being yielded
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

// CHECK: @per_row: {{.*}} %a changes once per outer iteration
func.func @per_row(%x: i64) {
  %r = affine.for %i = 0 to 4 iter_args(%a = %x) -> (i64) {
    %next = arith.addi %a, %a : i64
    affine.for %j = 0 to 4 {
    }
    affine.yield %next : i64
  }
  func.return
}

// -----

// CHECK: @triangular: {{.*}} not merged: the bounds of loop %j depend on the outer %i
func.func @triangular(%lb: index, %ub: index, %step: index) {
  scf.for %i = %lb to %ub step %step {
    %end = arith.addi %i, %step : index
    scf.for %j = %lb to %end step %step {
    }
  }
  func.return
}

// -----

// xDSL calls `remsi` pure, but it traps on zero.
// CHECK: @trapping_bound: {{.*}} the bounds of loop %j come from arith.remsi, which may trap
func.func @trapping_bound(%lb: index, %ub: index, %step: index) {
  scf.for %i = %lb to %ub step %step {
    %end = arith.remsi %step, %ub : index
    scf.for %j = %lb to %end step %step {
    }
  }
  func.return
}

// -----

// CHECK:      @imperfect: affine.for #1 (%i): not merged: the nest is imperfect: test.op ahead of loop %j may have effects
// CHECK-NEXT: @imperfect: affine.for #3 (%k): not merged: the nest is imperfect: test.op follows loop %l
func.func @imperfect() {
  affine.for %i = 0 to 4 {
    "test.op"() : () -> ()
    affine.for %j = 0 to 4 {
    }
  }
  affine.for %k = 0 to 4 {
    affine.for %l = 0 to 4 {
    }
    "test.op"() : () -> ()
  }
  func.return
}

// -----

// CHECK:      @no_single_inner_loop: {{.*}} loop %i holds 2 sibling loops
// CHECK-NEXT: @no_single_inner_loop: {{.*}} the next loop is inside scf.if
func.func @no_single_inner_loop(%c: i1) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
    }
    affine.for %k = 0 to 4 {
      scf.if %c {
        affine.for %l = 0 to 4 {
        }
      }
    }
  }
  func.return
}

// -----

// CHECK:      @changes: {{.*}} loop %j is an scf.for in an affine.for
// CHECK-NEXT: @changes: {{.*}} loop %k has other attributes than loop %j
func.func @changes(%lb: index, %ub: index, %step: index) {
  affine.for %i = 0 to 4 {
    scf.for %j = %lb to %ub step %step {
      scf.for %k = %lb to %ub step %step {
      } {unroll}
    }
  }
  func.return
}

// -----

// CHECK: @zero_step: {{.*}} the step of loop %j is not positive
func.func @zero_step(%lb: index, %ub: index, %step: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %lb to %ub step %step {
    scf.for %j = %lb to %ub step %c0 {
    }
  }
  func.return
}

// -----

// A name stays on its line, whatever it holds.
// CHECK: @"too\0Along": {{.*}} the merged loop would run 2^63 times or more
func.func @"too\0Along"() {
  affine.for %i = 0 to 4294967296 {
    affine.for %j = 0 to 2147483648 {
    }
  }
  func.return
}

// -----

// CHECK: @too_long_through_invariant: {{.*}} the merged loop would run 2^63 times or more
func.func @too_long_through_invariant() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 4294967296 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%m = %n) -> (index) {
    scf.for %j = %c0 to %m step %c1 {
    }
    scf.yield %m : index
  }
  func.return
}
