// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'affine-to-scf{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Affine ops that cannot be lowered. The second RUN line checks that the IR is unchanged.

// The loop stays affine, because an op in it has no lowering and needs an affine index.
// CHECK:       @prefetch: affine.for #1 (%i): not lowered: affine.prefetch has no lowering, and needs affine indices
func.func @prefetch(%a: memref<?xf32>) {
  affine.for %i = 0 to 4 {
    "affine.prefetch"(%a, %i) <{isDataCache = true, isWrite = false, localityHint = 3 : i32, map = affine_map<(d0) -> (d0)>}> : (memref<?xf32>, index) -> ()
  }
  func.return
}

// -----

// Arith ops accept only signless integers.
// CHECK:       @signed_reduction: {{.*}} not lowered: an affine.parallel reduces signed or unsigned integers
func.func @signed_reduction(%x: si32) -> si32 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("maxs") -> si32 {
    affine.yield %x : si32
  }
  return %r : si32
}

// -----

// The identity of maximumf is minus infinity, which this type does not have.
// CHECK:       @no_infinity: {{.*}} not lowered: an affine.parallel reduces f8E4M3FN, for which no identity is known
func.func @no_infinity(%x: f8E4M3FN) -> f8E4M3FN {
  %r = affine.parallel (%i) = (0) to (4) reduce ("maximumf") -> f8E4M3FN {
    affine.yield %x : f8E4M3FN
  }
  return %r : f8E4M3FN
}

// -----

// vector.load and vector.store need a last stride that is known to be 1.
// CHECK:       @strided: affine.vector_load #1: not lowered: affine.vector_load is on a memref whose last stride is not 1
// CHECK:       @strided: affine.vector_store #1: not lowered: affine.vector_store is on a memref whose last stride is not 1
func.func @strided(%a: memref<8xf32, strided<[2]>>, %b: memref<8xf32, strided<[?]>>) {
  %v = affine.vector_load %a[0] : memref<8xf32, strided<[2]>>, vector<4xf32>
  affine.vector_store %v, %b[0] : memref<8xf32, strided<[?]>>, vector<4xf32>
  return
}
