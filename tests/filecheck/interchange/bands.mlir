// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'interchange{order=1,0 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// Attributes go with their loop.
// CHECK-LABEL: @rectangle
// CHECK-NEXT: affine.for %j = 0 to 16 step 2 {
// CHECK-NEXT:   affine.for %i = 0 to %n {
// CHECK:        }{{$}}
// CHECK-NEXT: } {pipeline}
// REMARK: @rectangle: affine.for #1 (%i): interchanged
func.func @rectangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 16 step 2 {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    } {pipeline}
  }
  return
}

// CHECK-LABEL: @triangle
// CHECK-NEXT: affine.for %j = 0 to %n {
// CHECK-NEXT:   affine.for %i = affine_map<(d0) -> (d0)>(%j) to %n {
func.func @triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The tight bound, `%n - 1`, may overflow.
// CHECK-LABEL: @strict_triangle
// CHECK-NEXT: affine.for %j = 0 to %n {
// CHECK-NEXT:   affine.for %i = affine_map<(d0) -> ((d0 + 1))>(%j) to %n {
func.func @strict_triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// Under an empty outer loop, the step may be zero.
// CHECK-LABEL: @unreached_step
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT: %[[STEP:.*]] = arith.select %[[RUNS]], %step,
// CHECK-NEXT: scf.for %j = %c0 to %n step %[[STEP]]
func.func @unreached_step(%n: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %step {}
  }
  return
}

// REMARK: @step_is_a_bound: {{.*}} the step of loop %j is also an outer bound, and may be zero
func.func @step_is_a_bound(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %c1 step %n {}
  }
  return
}

// REMARK: @skewed: {{.*}} not interchanged: the store to %m {{.*}} at distance (1, -1)
func.func @skewed(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The inner loop is parallel only as long as the outer one stays outside.
// REMARK: @parallel_inside: {{.*}} not interchanged: {{.*}} at distance (1, 1)
func.func @parallel_inside(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.parallel (%j) = (0) to (8) {
      %x = affine.load %m[%i - 1, %j - 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// REMARK: @loaded_bound: {{.*}} not interchanged: 2 perfectly nested loops are needed, but memref.load is outside
func.func @loaded_bound(%ends: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %end = memref.load %ends[%i] : memref<?xindex>
    scf.for %j = %c0 to %end step %c1 {}
  }
  return
}

// REMARK: @square: {{.*}} not interchanged: the bounds of loop %j are not affine
func.func @square(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %end = arith.muli %i, %i : index
    scf.for %j = %c0 to %end step %c1 {}
  }
  return
}
