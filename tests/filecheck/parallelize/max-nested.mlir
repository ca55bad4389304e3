// RUN: loopxform-opt %s -p 'parallelize{max-nested=2 remarks=true verify-each=true}' 2>&1 >/dev/null | FileCheck %s

// The outermost loops are taken, whatever their dialects.
// CHECK:      @outermost: scf.for #1 (%i): parallelized
// CHECK-NEXT: @outermost: affine.for #2 (%j): parallelized
// CHECK-NEXT: @outermost: scf.for #3 (%k): not parallelized: it is inside 2 parallel loops, and max-nested=2
func.func @outermost(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    affine.for %j = 0 to 8 {
      scf.for %k = %c0 to %n step %c1 {
      }
    }
  }
  func.return
}

// A loop that carries a dependence does not count.
// CHECK-NEXT: @below_a_sequential_loop: affine.for #1 (%t): not parallelized: the store
// CHECK-NEXT: @below_a_sequential_loop: affine.for #2 (%i): parallelized
// CHECK-NEXT: @below_a_sequential_loop: affine.for #3 (%j): parallelized
func.func @below_a_sequential_loop(%m: memref<8x8xindex>) {
  affine.for %t = 0 to 8 {
    affine.for %i = 0 to 8 {
      affine.for %j = 0 to 8 {
        affine.store %t, %m[%i, %j] : memref<8x8xindex>
      }
    }
  }
  func.return
}

// Loops that were parallel before count, both around the loop and inside it.
// CHECK-NEXT: @between: affine.for #2 (%j): not parallelized: it is inside 1 parallel loop and contains 1 parallel loop, and max-nested=2
func.func @between() {
  scf.forall (%i) in (8) {
    affine.for %j = 0 to 8 {
      affine.parallel (%k) = (0) to (8) {
      }
    }
  }
  func.return
}

// Sibling loops are not nested in each other, and a loop with two dimensions is one loop.
// CHECK-NEXT: @siblings: affine.for #1 (%i): parallelized
func.func @siblings() {
  affine.for %i = 0 to 8 {
    affine.parallel (%j, %k) = (0, 0) to (8, 8) {
    }
    affine.parallel (%l) = (0) to (8) {
    }
  }
  func.return
}
