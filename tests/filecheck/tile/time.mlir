// RUN: loopxform-opt %s --split-input-file -p 'tile{time=true sizes=4,8 noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// Each sweep keeps its own loop, and the second lags by the reach of its load.
// REMARK: @two_sweeps: affine.for #1 (%t): tiled 2 sweeps in time; %i has the skew factor 3 and the delays (0, 2){{$}}
// CHECK-LABEL: @two_sweeps(
// CHECK-NEXT:  affine.for %t_tile = 0 to 64 step 4 {
// CHECK-NEXT:    affine.for %i_tile = 1 to 110 step 8 {
// CHECK-NEXT:      affine.for %t = {{.*}}(%t_tile) to min {{.*}}((d0 + 4), 64)>(%t_tile) {
// CHECK-NEXT:        affine.for %i = max {{.*}}(d2 * 3)), 1)>(%i_tile, %t, %t_tile) to min {{.*}} + 8), 99)>
// CHECK:             affine.for %j = max {{.*}} + -2), 1)>(%i_tile, %t, %t_tile) to min {{.*}} + 6), 99)>
func.func @two_sweeps(%a: memref<?xf32>, %b: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 99 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %b[%i] : memref<?xf32>
    }
    affine.for %j = 1 to 99 {
      %y = affine.load %b[%j + 2] : memref<?xf32>
      affine.store %y, %a[%j] : memref<?xf32>
    }
  }
  func.return
}

// -----

// A boundary element is set in the one tile that holds it. A coefficient is loaded in every tile.
// REMARK: @boundary: affine.for #1 (%t): tiled 2 sweeps in time
// CHECK-LABEL: @boundary(
// CHECK:         affine.for %t =
// CHECK:           %weight = affine.load
// CHECK:           scf.if
// CHECK-NEXT:        %edge = affine.load %a[1]
// CHECK-NEXT:        affine.store %edge, %a[0]
// CHECK-NEXT:      }
// CHECK-NEXT:      affine.for %i = max
func.func @boundary(%a: memref<?xf32>, %weights: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    %edge = affine.load %a[1] : memref<?xf32>
    %weight = affine.load %weights[%t] : memref<?xf32>
    affine.store %edge, %a[0] : memref<?xf32>
    affine.for %i = 1 to 99 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      %y = arith.mulf %x, %weight : f32
      affine.store %y, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// %n may be poison if there is no time step, so it is tested last. A parallel sweep stays parallel.
// REMARK: @run_time_sizes: affine.for #1 (%t): tiled 1 sweep in time{{.*}}, under a run-time test of the sizes
// CHECK-LABEL: @run_time_sizes(
// CHECK:       %[[STEPS:.*]] = arith.cmpi slt, %{{.*}}, %steps
// CHECK:       %[[POINTS:.*]] = arith.cmpi slt, %{{.*}}, %n
// CHECK:       arith.select %[[STEPS]], %[[POINTS]]
// CHECK:       arith.cmpi ult, %n
// CHECK:       scf.if
// CHECK:         "affine.parallel"(%i_tile, %i_tile, %n)
// CHECK:       } else {
// CHECK-NEXT:    affine.for %t_fallback = 0 to %steps {
func.func @run_time_sizes(%a: memref<?xf32>, %steps: index, %n: index, %v: f32) {
  affine.for %t = 0 to %steps {
    affine.parallel (%i) = (0) to (symbol(%n)) {
      affine.store %v, %a[%i] : memref<?xf32>
    }
  }
  func.return
}
