// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'coalesce{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=COALESCE
// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'remove-dead-successor-inputs{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=INLINE
// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'affine-to-scf{remarks=true},scf-to-cf{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=LOWER

// Refusals of input that only loopxform-opt reads and prints rightly.

// COALESCE: @semi_affine: {{.*}} not merged: the bounds of loop %j may divide by zero
// COALESCE: @semi_affine: {{.*}} not merged: the step of the inner loop is not positive
func.func @semi_affine(%n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<()[s0] -> (64 floordiv s0)>()[%n] {
      affine.for %k = 0 to 4 step 0 {
      }
    }
  }
  return
}

// LOWER: @signed_reduction: {{.*}} not lowered: an affine.parallel reduces signed or unsigned integers
func.func @signed_reduction(%x: si32) -> si32 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("maxs") -> si32 {
    affine.yield %x : si32
  }
  return %r : si32
}

// INLINE: @regions: scf.execute_region #1: not inlined: it is marked no_inline
// INLINE: @regions: scf.execute_region #2: not inlined: a region has several blocks
// LOWER: @regions: scf.execute_region #3: not lowered: a region ends in an unknown terminator
func.func @regions() {
  scf.execute_region no_inline {
    scf.yield
  }
  scf.execute_region {
    cf.br ^next
  ^next:
    scf.yield
  }
  scf.execute_region {
    "unknown.exit"() : () -> ()
  }
  return
}
