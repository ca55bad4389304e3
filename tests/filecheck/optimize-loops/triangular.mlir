// RUN: loopxform-opt %s --split-input-file -p 'optimize-loops{noalias=true remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// Three rows of a solver run at once, so that their subtractions overlap.
// REMARK: @solve: affine.for #1 (%i): -p 'unroll-and-jam{{.*}} factor=3 noalias=true triangular=true}
func.func @solve(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %m[%i, %j] : memref<?x?xf32>
      %b = affine.load %v[%j] : memref<?xf32>
      %c = affine.load %v[%i] : memref<?xf32>
      %p = arith.mulf %a, %b : f32
      %d = arith.subf %c, %p : f32
      affine.store %d, %v[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// The transposed solver walks down columns, so it is interchanged.
// REMARK: @transposed: affine.for #1 (%i): -p '{{.*}}interchange{{.*}} imperfect=true}
func.func @transposed(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %m[%j, %i] : memref<?x?xf32>
      %b = affine.load %v[%j] : memref<?xf32>
      %c = affine.load %v[%i] : memref<?xf32>
      %p = arith.mulf %a, %b : f32
      %d = arith.subf %c, %p : f32
      affine.store %d, %v[%i] : memref<?xf32>
    }
    %e = affine.load %v[%i] : memref<?xf32>
    %f = arith.divf %e, %x : f32
    affine.store %f, %v[%i] : memref<?xf32>
  }
  return
}
