// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Nests that the default options decline. The second RUN line checks that the IR is unchanged.

// The inner bound depends on the outer index.
// CHECK:       @triangular: {{.*}} not merged: the bounds of loop %j depend on the outer %i
func.func @triangular(%lb: index, %ub: index, %step: index) {
  scf.for %i = %lb to %ub step %step {
    %end = arith.addi %i, %step : index
    scf.for %j = %lb to %end step %step {
    }
  }
  func.return
}

// -----

// The bound cannot be hoisted: xDSL marks arith.remsi as pure, but it traps on zero.
// CHECK:       @trapping_bound: {{.*}} not merged: the bounds of loop %j come from arith.remsi, which may trap
func.func @trapping_bound(%lb: index, %ub: index, %step: index) {
  scf.for %i = %lb to %ub step %step {
    %end = arith.remsi %step, %ub : index
    scf.for %j = %lb to %end step %step {
    }
  }
  func.return
}

// -----

// An op with side effects comes before the inner loop, or after it.
// CHECK:       @imperfect: affine.for #1 (%i): not merged: the nest is imperfect: test.op before loop %j may have side effects
// CHECK-NEXT:  @imperfect: affine.for #3 (%k): not merged: the nest is imperfect: test.op follows loop %l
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

// The inner loop has a sibling, or is inside a conditional.
// CHECK:       @no_single_inner_loop: {{.*}} not merged: loop %i contains 2 sibling loops
// CHECK-NEXT:  @no_single_inner_loop: {{.*}} not merged: the next loop is inside scf.if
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

// The loops are in different dialects, or have different attributes.
// CHECK:       @different_dialect_or_attributes: {{.*}} not merged: loop %j is an scf.for in an affine.for
// CHECK-NEXT:  @different_dialect_or_attributes: {{.*}} not merged: loop %k and loop %j have different attributes
func.func @different_dialect_or_attributes(%lb: index, %ub: index, %step: index) {
  affine.for %i = 0 to 4 {
    scf.for %j = %lb to %ub step %step {
      scf.for %k = %lb to %ub step %step {
      } {unroll}
    }
  }
  func.return
}

// -----

// A loop with a zero step has no trip count.
// CHECK:       @zero_step: {{.*}} not merged: the step of loop %j is not positive
func.func @zero_step(%lb: index, %ub: index, %step: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %lb to %ub step %step {
    scf.for %j = %lb to %ub step %c0 {
    }
  }
  func.return
}

// -----

// The trip count would be 2^63. The newline in the function's name is escaped in the remark.
// CHECK:       @"too\0Along": {{.*}} not merged: the merged loop would run 2^63 times or more
func.func @"too\0Along"() {
  affine.for %i = 0 to 4294967296 {
    affine.for %j = 0 to 2147483648 {
    }
  }
  func.return
}

// -----

// The limit on the trip count also applies to a bound that is an unchanging iter_arg.
// CHECK:       @too_long_through_invariant: {{.*}} not merged: the merged loop would run 2^63 times or more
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
