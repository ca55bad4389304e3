// RUN: loopxform-opt %s --split-input-file -p 'unroll-and-jam{loop=1 factor=2 triangular=true noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// The corner of the second row runs after the first row is complete.
// REMARK: @solve: affine.for #1 (%i): unrolled by 2 and jammed over the common range, with a remainder
// CHECK-LABEL: @solve(
// CHECK:       affine.for %i = 0 to {{.*}} step 2 {
// CHECK-NEXT:    %[[NEXT:.*]] = affine.apply
// CHECK:         affine.for %j = 0 to {{.*}}(%i) {
// CHECK:           affine.store %{{.*}}, %v[%i]
// CHECK:           affine.store %{{.*}}, %v[%[[NEXT]]]
// CHECK-NEXT:    }
// CHECK:         affine.store %e, %v[%i]
// CHECK-NEXT:    affine.for %j_corner = {{.*}}(%i) to {{.*}}(%[[NEXT]]) {
func.func @solve(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %v[%i] : memref<?xf32>
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %v[%j] : memref<?xf32>
      %b = affine.load %v[%i] : memref<?xf32>
      %c = arith.subf %b, %a : f32
      affine.store %c, %v[%i] : memref<?xf32>
    }
    %d = affine.load %v[%i] : memref<?xf32>
    %e = arith.mulf %d, %d : f32
    affine.store %e, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// If the lower bound moves, the first row has a corner before the common range.
// CHECK-LABEL: @lower(
// CHECK:       %[[NEXT:.*]] = affine.apply
// CHECK-NEXT:  affine.for %j_corner = {{.*}}(%i) to {{.*}}(%[[NEXT]]) {
// CHECK:       affine.for %j = {{.*}}(%[[NEXT]]) to %n {
func.func @lower(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// A row may be empty here, so its corner must not start before the lower bound.
// CHECK-LABEL: @empty_rows(
// CHECK:       affine.for %j_corner = max affine_map<(d0) -> (d0, 4)>(%i) to
func.func @empty_rows(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 4 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The corner needs the second loop of the previous row, so only the first loop is jammed.
// CHECK-LABEL: @two_loops(
// CHECK:       affine.for %j =
// CHECK:       affine.for %k =
// CHECK:       affine.for %j_corner =
// CHECK:       affine.for %k_1 =
func.func @two_loops(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %v[%j] : memref<?xf32>
      affine.store %a, %m[%i, %j] : memref<?x?xf32>
    }
    affine.for %k = 0 to 4 {
      affine.store %x, %v[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// The common range of a row needs the end of the previous row.
// REMARK: @dependence: affine.for #1 (%i): not jammed: the store to %v
func.func @dependence(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 1 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %v[%i - 1] : memref<?xf32>
      affine.store %a, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The corner of a row would read an element after the next row has overwritten it.
// REMARK: @corner_too_late: affine.for #1 (%i): not jammed: the load from %m
func.func @corner_too_late(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to affine_map<(d0) -> (8 - d0)>(%i) {
      %a = affine.load %m[%i + 1, %j - 1] : memref<?x?xf32>
      affine.store %a, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// With a step of 2, the rows may have no index in common.
// REMARK: @step: affine.for #1 (%i): not jammed: {{.*}}triangular=true needs {{.*}} an inner step of 1
func.func @step(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n step 2 {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// Two operands of the `min` vary.
// REMARK: @two_operands: affine.for #1 (%i): not jammed: each inner loop is parallel, or has bounds that vary
func.func @two_operands(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to min affine_map<(d0) -> (d0, 8 - d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}
