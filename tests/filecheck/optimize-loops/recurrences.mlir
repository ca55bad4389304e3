// RUN: loopxform-opt %s -p 'optimize-loops{noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

// The store reaches %reach[%i, %k] only when %j = %k. That column and that row are split off, and
// the load leaves the other parts.
// REMARK-DAG: @closure: {{.*}} -p 'split{function="closure" loop=3 max-parts=5 dependences=true},split{function="closure" loop=2 max-parts=5 dependences=true},hoist-invariants
// CHECK-LABEL: @closure(
// CHECK:       affine.for %i = 0 to affine_map<(d0) -> (d0)>(%k) {
// CHECK:         affine.load %reach[%i, %k]
// CHECK:         affine.for %j = 0 to affine_map<(d0) -> (d0)>(%k) {
// CHECK-NEXT:      affine.load %reach[%k, %j]
func.func @closure(%reach: memref<?x?xi8>, %n: index) {
  affine.for %k = 0 to %n {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %to = affine.load %reach[%i, %k] : memref<?x?xi8>
        %from = affine.load %reach[%k, %j] : memref<?x?xi8>
        %old = affine.load %reach[%i, %j] : memref<?x?xi8>
        %through = arith.andi %to, %from : i8
        %new = arith.ori %old, %through : i8
        affine.store %new, %reach[%i, %j] : memref<?x?xi8>
      }
    }
  }
  func.return
}

// A loop that has a recurrence would not be vectorized after a split either, so it stays whole.
// REMARK-DAG: @pivot_in_a_recurrence: {{.*}} left unchanged
// CHECK-LABEL: @pivot_in_a_recurrence(
func.func @pivot_in_a_recurrence(%v: memref<?xf64>, %n: index) {
  affine.for %j = 1 to %n {
    %pivot = affine.load %v[9] : memref<?xf64>
    %left = affine.load %v[%j - 1] : memref<?xf64>
    %new = arith.mulf %left, %pivot : f64
    affine.store %new, %v[%j] : memref<?xf64>
  }
  func.return
}

// Each element waits for its left neighbor, and for the one above and to its right. Strips of 12
// rows become wavefronts, in which each row is two columns behind the row above.
// REMARK-DAG: @diffuse: {{.*}} -p 'tile{function="diffuse" loop=1 sizes=12 noalias=true},skew{function="diffuse" loop=2 wavefront=true depth=2 noalias=true},unroll{function="diffuse" loop=3 factor=4}'
// CHECK-LABEL: @diffuse(
// CHECK:       affine.for %i_tile = 1 to 400 step 12 {
// CHECK:         affine.for %wave =
// CHECK:           affine.apply affine_map<(d0, d1) -> ((d0 + (d1 * -2)))> (%wave, %i)
func.func @diffuse(%image: memref<400x401xf32>) {
  affine.for %i = 1 to 400 {
    affine.for %j = 1 to 400 {
      %left = affine.load %image[%i, %j - 1] : memref<400x401xf32>
      %above = affine.load %image[%i - 1, %j + 1] : memref<400x401xf32>
      %new = arith.divf %left, %above : f32
      affine.store %new, %image[%i, %j] : memref<400x401xf32>
    }
  }
  func.return
}

// Rows that do not depend on each other are jammed instead.
// REMARK-DAG: @filter_rows: {{.*}} -p 'unroll-and-jam
// CHECK-LABEL: @filter_rows(
// CHECK-NOT:   %wave
func.func @filter_rows(%image: memref<400x401xf32>) {
  affine.for %i = 0 to 400 {
    affine.for %j = 1 to 400 {
      %left = affine.load %image[%i, %j - 1] : memref<400x401xf32>
      %old = affine.load %image[%i, %j] : memref<400x401xf32>
      %new = arith.addf %left, %old : f32
      affine.store %new, %image[%i, %j] : memref<400x401xf32>
    }
  }
  func.return
}

// Rows that may be short at run time keep their order in a second version.
// REMARK-DAG: @diffuse_any_width: {{.*}} -p 'version-loops{function="diffuse_any_width" loop=1 min-trips=1,12},tile
// CHECK-LABEL: @diffuse_any_width(
// CHECK:       affine.for %wave =
// CHECK:       affine.for %{{.*}} = 1 to 400 {
// CHECK-NEXT:    affine.for %{{.*}} = 1 to %width {
func.func @diffuse_any_width(%image: memref<400x?xf32>, %width: index) {
  affine.for %i = 1 to 400 {
    affine.for %j = 1 to %width {
      %left = affine.load %image[%i, %j - 1] : memref<400x?xf32>
      %above = affine.load %image[%i - 1, %j + 1] : memref<400x?xf32>
      %new = arith.divf %left, %above : f32
      affine.store %new, %image[%i, %j] : memref<400x?xf32>
    }
  }
  func.return
}

// The cheapest way to divide each interval is found along rows, as a minimum has no fixed order.
// REMARK-DAG: @cheapest_division: {{.*}} -p 'interchange{function="cheapest_division" loop=1 order=1,0 noalias=true imperfect=true}
// CHECK-LABEL: @cheapest_division(
// CHECK:       affine.for %k =
// CHECK:         affine.for %j =
func.func @cheapest_division(%best: memref<?xi32>, %cost: memref<?x?xi32>, %n: index) {
  affine.for %j = 1 to %n {
    %shorter = affine.load %best[%j - 1] : memref<?xi32>
    %first = affine.load %best[%j] : memref<?xi32>
    %start = arith.minsi %first, %shorter : i32
    affine.store %start, %best[%j] : memref<?xi32>
    affine.for %k = 1 to affine_map<(j) -> (j)>(%j) {
      %head = affine.load %best[%k] : memref<?xi32>
      %tail = affine.load %cost[%k, %j] : memref<?x?xi32>
      %sum = arith.addi %head, %tail : i32
      %old = affine.load %best[%j] : memref<?xi32>
      %new = arith.minsi %old, %sum : i32
      affine.store %new, %best[%j] : memref<?xi32>
    }
  }
  func.return
}
