// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Only loopxform-opt reads this input. The second RUN line checks that the IR is unchanged.

// The bound of %j may divide by zero if it is computed early, and loop %k has a zero step.
// CHECK:       @semi_affine: {{.*}} not merged: the bounds of loop %j may divide by zero
// CHECK:       @semi_affine: {{.*}} not merged: in the inner loop, the step is not positive
func.func @semi_affine(%n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<()[s0] -> (64 floordiv s0)>()[%n] {
      affine.for %k = 0 to 4 step 0 {
      }
    }
  }
  return
}
