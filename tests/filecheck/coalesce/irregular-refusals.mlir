// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{irregular=true remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Nests that irregular=true declines. The second RUN line checks that the IR is unchanged.

// The pass does not know what {vectorize} promises, so it adds no dependences to these loops.
// CHECK:       @with_attribute: affine.for #1 (%i): not merged: irregular=true would add dependences that attribute 'vectorize' may forbid; attributes=outermost would merge 2 loops
func.func @with_attribute() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {} {vectorize}
  } {vectorize}
  return
}

// -----

// The index of an scf.while is not a valid affine dimension, and this load cannot be lowered.
// CHECK:       @stays_affine: affine.for #1 (%i): not merged: affine ops in the nest have to be lowered, but affine.vector_load is on a memref whose last stride is not 1
func.func @stays_affine(%m: memref<8xf32, strided<[2]>>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %v = affine.vector_load %m[%j] : memref<8xf32, strided<[2]>>, vector<2xf32>
    }
  }
  return
}
