// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'coalesce{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=COALESCE
// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'remove-dead-successor-inputs{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=INLINE
// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'affine-to-scf{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=LOWER
// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'scf-to-cf{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=BRANCH
// RUN: loopxform-opt %s -allow-unregistered-dialect -p 'for-to-while{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=WHILE

// Refusals of input that only loopxform-opt reads and prints rightly.

// COALESCE: @semi_affine: {{.*}} not merged: the bounds of loop %j may divide by zero
// COALESCE: @semi_affine: {{.*}} not merged: in the inner loop, the step is not positive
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

// LOWER: @no_infinity: {{.*}} not lowered: an affine.parallel reduces f8E4M3FN, for which no first value is known
func.func @no_infinity(%x: f8E4M3FN) -> f8E4M3FN {
  %r = affine.parallel (%i) = (0) to (4) reduce ("maximumf") -> f8E4M3FN {
    affine.yield %x : f8E4M3FN
  }
  return %r : f8E4M3FN
}

// INLINE: @regions: scf.execute_region #1: not inlined: it is marked no_inline
// INLINE: @regions: scf.execute_region #2: not inlined: a region has several blocks
// BRANCH: @regions: scf.execute_region #3: not lowered: a region ends in an unknown terminator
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

// LOWER: @strided: affine.vector_load #1: not lowered: affine.vector_load is on a memref whose last stride is not 1
// LOWER: @strided: affine.vector_store #1: not lowered: affine.vector_store is on a memref whose last stride is not 1
// LOWER: @strided: affine.vector_store #2: lowered 1 affine op
func.func @strided(%a: memref<8xf32, strided<[2]>>, %b: memref<8xf32, strided<[?]>>, %c: memref<2x8xf32, strided<[?, 1]>>) {
  %v = affine.vector_load %a[0] : memref<8xf32, strided<[2]>>, vector<4xf32>
  affine.vector_store %v, %b[0] : memref<8xf32, strided<[?]>>, vector<4xf32>
  affine.vector_store %v, %c[0, 0] : memref<2x8xf32, strided<[?, 1]>>, vector<4xf32>
  return
}

// WHILE: @pinned_symbol: scf.for #2 (%j): not lowered: a result would stop being an affine symbol, and affine.vector_load is on
func.func @pinned_symbol(%a: memref<8xf32, strided<[2]>>, %n: index) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 4 {
    %last = scf.for %j = %c1 to %n step %c1 iter_args(%seen = %n) -> index {
      scf.yield %j : index
    }
    %v = affine.vector_load %a[%last] : memref<8xf32, strided<[2]>>, vector<4xf32>
  }
  return
}
