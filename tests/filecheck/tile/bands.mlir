// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'tile{sizes=4,4 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// No min where the size divides the range.
// CHECK-LABEL: @rectangle
// CHECK-NEXT: affine.for %i_tile = 0 to %n step 4 {
// CHECK-NEXT:   affine.for %j_tile = 0 to 16 step 8 {
// CHECK-NEXT:     affine.for %i = {{.*}}(%i_tile) to min {{.*}}((d0 + 4), s0)>(%i_tile)[%n] {
// CHECK-NEXT:       affine.for %j = {{.*}}(%j_tile) to affine_map<(d0) -> ((d0 + 8))>(%j_tile) step 2 {
// REMARK: @rectangle: affine.for #1 (%i): tiled 2 loops
func.func @rectangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 16 step 2 {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The tiles cover the whole square, and the points keep to the triangle.
// CHECK-LABEL: @triangle
// CHECK:      affine.for %j_tile = 0 to %n step 4
// CHECK:      affine.for %j = {{.*}} to min {{.*}}((d0 + 4), (d1 + 1))>(%j_tile, %i)
func.func @triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// A step past the last tile could wrap, so the tiles are numbered.
// CHECK-LABEL: @narrow
// CHECK:      scf.for %i_tile = %{{.*}} : i16 {
// CHECK:        %[[END:.*]] = arith.select %{{.*}}, %{{.*}}, %ub : i8
// CHECK-NEXT:   scf.for %i = %{{.*}} to %[[END]] step %step : i8
func.func @narrow(%lb: i8, %ub: i8, %step: i8) {
  scf.for %i = %lb to %ub step %step : i8 {
    "test.op"(%i) : (i8) -> ()
  }
  return
}

// Each tile starts its reduction from the identity.
// CHECK-LABEL: @parallel
// CHECK:      scf.parallel{{.*}}%init
// CHECK-NOT:  %init
// CHECK:      scf.parallel{{.*}}%i_tile, %j_tile
// CHECK-NOT:  %init
// CHECK:      return
func.func @parallel(%n: index, %init: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) init (%init) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %c = arith.muli %a, %b : index
      scf.reduce.return %c : index
    }
  }
  return %r : index
}

// In another order, a partial sum may overflow.
// CHECK-LABEL: @integer_sum
// CHECK: %j_tile
// CHECK: arith.addi %b, %x : i32
func.func @integer_sum(%init: i32, %x: i32) -> i32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (i32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (i32) {
      %c = arith.addi %b, %x overflow<nsw> : i32
      affine.yield %c : i32
    }
    affine.yield %s : i32
  }
  return %r : i32
}

// REMARK: @float_sum: {{.*}} not tiled: %b is a reduction by arith.addf without fastmath<reassoc>
func.func @float_sum(%init: f32, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
      %c = arith.addf %b, %x : f32
      affine.yield %c : f32
    }
    affine.yield %s : f32
  }
  return %r : f32
}

// REMARK: @recurrence: {{.*}} not tiled: %b is carried from one iteration to the next, and is not a reduction
func.func @recurrence(%init: i32, %x: i32) -> i32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (i32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (i32) {
      %c = arith.muli %b, %b : i32
      affine.yield %c : i32
    }
    affine.yield %s : i32
  }
  return %r : i32
}

// REMARK: @skewed: {{.*}} not tiled: the store to %m {{.*}} is read by the load {{.*}} at distance (1, -1){{$}}
func.func @skewed(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// REMARK: @overlap: {{.*}} may access the same memory as the load from %other {{.*}} noalias=true
func.func @overlap(%m: memref<?x?xf32>, %n: index, %other: memref<?x?xf32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %other[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// REMARK: @unknown: {{.*}} not tiled: test.op may have any effect
func.func @unknown(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      "test.op"() : () -> ()
    }
  }
  return
}

// REMARK: @assertion: {{.*}} not tiled: cf.assert may not return
func.func @assertion(%m: memref<?x?xf32>, %n: index, %ok: i1) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      cf.assert %ok, "failed"
    }
  }
  return
}

// REMARK: @strided_triangle: {{.*}} not tiled: the lower bound of loop %j depends on an outer loop, which requires a step of 1
func.func @strided_triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n step 2 {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// REMARK: @imperfect: affine.for #1 (%i): not tiled: 2 perfectly nested loops are needed, but affine.store is outside loop %j; try distribute first
func.func @imperfect(%m: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i, 0] : memref<?x?xf32>
    affine.for %j = 0 to 8 {}
  }
  return
}

// Where both bounds move, the tiles follow them: most of the box would be empty.
// CHECK-LABEL: @window
// CHECK-NEXT:  affine.for %i_tile = 0 to 4000 step 4
// CHECK-NEXT:    affine.for %j_tile = {{.*}}(d0)>(%i_tile) to {{.*}}(d0 + 11){{.*}}(%i_tile) step 4
func.func @window(%m: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to 4000 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> (d0 + 8)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
