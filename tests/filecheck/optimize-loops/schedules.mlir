// RUN: loopxform-opt %s --split-input-file -p 'optimize-loops{noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}
// RUN: loopxform-opt %s -p 'optimize-loops{remarks=true function=dot}' 2>&1 >/dev/null | FileCheck %s --check-prefix=OVERLAP
// RUN: loopxform-opt %s -p 'optimize-loops{noalias=true remarks=true function=product cache=1000000000}' 2>&1 >/dev/null | FileCheck %s --check-prefix=ROOMY

// Summing down a column is strided, so the nest is distributed and then interchanged.
// REMARK: @column_sums: affine.for #1 (%j): -p 'distribute{function="column_sums" loop=1 noalias=true},interchange{function="column_sums" loop=2 order=1,0 noalias=true}
// CHECK-LABEL: @column_sums(
// CHECK-NEXT:  affine.for %j_part1 = 0 to %n {
// CHECK-NEXT:    affine.store %zero, %sums[%j_part1]
// CHECK:       affine.for %i = 0 to affine_map<()[s0] -> (((s0 floordiv 8) * 8))>()[%n] step 8 {
// CHECK-NEXT:    %[[I1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    %[[I2:.*]] = affine.apply affine_map<(d0) -> ((d0 + 2))> (%i)
// CHECK-NEXT:    %[[I3:.*]] = affine.apply affine_map<(d0) -> ((d0 + 3))> (%i)
// CHECK-NEXT:    %[[I4:.*]] = affine.apply affine_map<(d0) -> ((d0 + 4))> (%i)
// CHECK-NEXT:    %[[I5:.*]] = affine.apply affine_map<(d0) -> ((d0 + 5))> (%i)
// CHECK-NEXT:    %[[I6:.*]] = affine.apply affine_map<(d0) -> ((d0 + 6))> (%i)
// CHECK-NEXT:    %[[I7:.*]] = affine.apply affine_map<(d0) -> ((d0 + 7))> (%i)
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK-NEXT:      %old = affine.load %sums[%j]
// CHECK:           %{{.*}} = affine.load %m[%[[I1]], %j]
// CHECK:           %{{.*}} = affine.load %m[%[[I2]], %j]
// CHECK:           %{{.*}} = affine.load %m[%[[I3]], %j]
// CHECK:           %{{.*}} = affine.load %m[%[[I4]], %j]
// CHECK:           %{{.*}} = affine.load %m[%[[I5]], %j]
// CHECK:           %{{.*}} = affine.load %m[%[[I6]], %j]
// CHECK:           %{{.*}} = affine.load %m[%[[I7]], %j]
// CHECK:           affine.store %{{.*}}, %sums[%j]
// CHECK:       affine.for %i_rest = max affine_map<()[s0] -> (((s0 floordiv 8) * 8), 0)>()[%n] to %n {
// CHECK-NEXT:    affine.for %[[J_1:.*]] = 0 to %n {
// CHECK-NEXT:      %{{.*}} = affine.load %m[%i_rest, %[[J_1]]]
// CHECK-NEXT:      %{{.*}} = affine.load %sums[%[[J_1]]]
// CHECK:           affine.store %{{.*}}, %sums[%[[J_1]]]
func.func @column_sums(%m: memref<?x?xf64>, %sums: memref<?xf64>, %n: index, %zero: f64) {
  affine.for %j = 0 to %n {
    affine.store %zero, %sums[%j] : memref<?xf64>
    affine.for %i = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf64>
      %old = affine.load %sums[%j] : memref<?xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %sums[%j] : memref<?xf64>
    }
  }
  return
}

// -----

// Each addition waits for the previous one, so three rows are summed at once, in iter_args.
// REMARK: @dot: affine.for #1 (%i): -p 'unroll-and-jam{function="dot" loop=1 factor=3 noalias=true},scalar-replace
// OVERLAP: @dot: affine.for #1 (%i): left unchanged; noalias=true would allow unroll-and-jam, scalar-replace, hoist-invariants, for an estimated
// CHECK-LABEL: @dot(
// CHECK:       affine.for %i = 0 to %[[SPLIT:.*]] step 3 {
// CHECK-NEXT:    %[[I1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    %[[I2:.*]] = affine.apply affine_map<(d0) -> ((d0 + 2))> (%i)
// CHECK:           %old = affine.load %out[%i]
// CHECK-NEXT:      %[[OLD_1:.*]] = affine.load %out[%[[I1]]]
// CHECK-NEXT:      %[[OLD_2:.*]] = affine.load %out[%[[I2]]]
// CHECK-NEXT:      %[[SUM0:.*]], %[[SUM1:.*]], %[[SUM2:.*]] = affine.for %j = 0 to %n iter_args(%{{.*}} = %old, %{{.*}} = %[[OLD_1]], %{{.*}} = %[[OLD_2]]) -> (f64, f64, f64) {
// CHECK-NEXT:        %x = affine.load %m[%i, %j]
// CHECK-NEXT:        %y = affine.load %v[%j]
// CHECK:             %{{.*}} = affine.load %m[%[[I1]], %j]
// CHECK:             %{{.*}} = affine.load %m[%[[I2]], %j]
// CHECK:           affine.store %[[SUM0]], %out[%i]
// CHECK-NEXT:      affine.store %[[SUM1]], %out[%[[I1]]]
// CHECK-NEXT:      affine.store %[[SUM2]], %out[%[[I2]]]
// CHECK:       affine.for %i_rest = %[[SPLIT]] to %n {
// CHECK:           %[[OLD_REST:.*]] = affine.load %out[%i_rest]
// CHECK-NEXT:      %[[SUM_REST:.*]] = affine.for %[[J_1:.*]] = 0 to %n iter_args(%{{.*}} = %[[OLD_REST]]) -> (f64) {
// CHECK-NEXT:        %{{.*}} = affine.load %m[%i_rest, %[[J_1]]]
// CHECK-NEXT:        %{{.*}} = affine.load %v[%[[J_1]]]
// CHECK:           affine.store %[[SUM_REST]], %out[%i_rest]
func.func @dot(%m: memref<?x?xf64>, %v: memref<?xf64>, %out: memref<?xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf64>
      %y = affine.load %v[%j] : memref<?xf64>
      %old = affine.load %out[%i] : memref<?xf64>
      %product = arith.mulf %x, %y : f64
      %new = arith.addf %old, %product : f64
      affine.store %new, %out[%i] : memref<?xf64>
    }
  }
  return
}

// -----

// %b is read once per row of %c and may not fit the cache, so the nest is tiled, then jammed.
// REMARK: @product: affine.for #1 (%i): -p 'tile{function="product" loop=1 sizes=96,96,512 noalias=true},unroll-and-jam{{.*}},unroll-and-jam
// ROOMY: @product: affine.for #1 (%i): -p 'unroll-and-jam
// CHECK-LABEL: @product(
// CHECK:       affine.for %i_tile = 0 to %n step 96 {
// CHECK:         affine.for %k_tile = 0 to %n step 96 {
// CHECK:           affine.for %j_tile = 0 to %n step 512 {
// CHECK-NEXT:        affine.for %i = affine_map<(d0) -> (d0)>(%i_tile) to min affine_map<(d0)[s0] -> ((d0 + 96), (d0 + (((s0 + (d0 * -1)) floordiv 4) * 4)))>(%i_tile)[%n] step 4 {
// CHECK:               affine.for %k = affine_map<(d0) -> (d0)>(%k_tile) to min affine_map<(d0)[s0] -> ((d0 + 96), (d0 + (((s0 + (d0 * -1)) floordiv 3) * 3)))>(%k_tile)[%n] step 3 {
// CHECK:                 affine.for %j = affine_map<(d0) -> (d0)>(%j_tile) to min affine_map<(d0)[s0] -> ((d0 + 512), s0)>(%j_tile)[%n] {
func.func @product(%a: memref<?x?xf64>, %b: memref<?x?xf64>, %c: memref<?x?xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %k = 0 to %n {
      affine.for %j = 0 to %n {
        %x = affine.load %a[%i, %k] : memref<?x?xf64>
        %y = affine.load %b[%k, %j] : memref<?x?xf64>
        %old = affine.load %c[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %x, %y : f64
        %new = arith.addf %old, %product : f64
        affine.store %new, %c[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}

// -----

// All rows share one variable in memory. Once it is an iter_arg, the rows can be jammed.
// REMARK: @filter: affine.for #1 (%i): -p 'scalar-replace{function="filter" loop=1 noalias=true},unroll-and-jam
// CHECK-LABEL: @filter(
// CHECK:       affine.for %i = 0 to %[[SPLIT:.*]] step 3 {
// CHECK-NEXT:    %[[I1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    %[[I2:.*]] = affine.apply affine_map<(d0) -> ((d0 + 2))> (%i)
// CHECK-NEXT:    %{{.*}}, %{{.*}}, %[[LAST:.*]] = affine.for %j = 0 to %n iter_args(%old = %zero, %{{.*}} = %zero, %{{.*}} = %zero) -> (f64, f64, f64) {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK:           affine.store %new, %m[%i, %j]
// CHECK-NEXT:      %{{.*}} = affine.load %m[%[[I1]], %j]
// CHECK:           affine.store %{{.*}}, %m[%[[I1]], %j]
// CHECK-NEXT:      %{{.*}} = affine.load %m[%[[I2]], %j]
// CHECK:           affine.store %{{.*}}, %m[%[[I2]], %j]
// CHECK:         affine.store %[[LAST]], %last[]
// CHECK:       affine.for %i_rest = %[[SPLIT]] to %n {
// CHECK-NEXT:    %[[LAST_REST:.*]] = affine.for %[[J_1:.*]] = 0 to %n iter_args(%{{.*}} = %zero) -> (f64) {
// CHECK-NEXT:      %{{.*}} = affine.load %m[%i_rest, %[[J_1]]]
// CHECK:           affine.store %{{.*}}, %m[%i_rest, %[[J_1]]]
// CHECK:         affine.store %[[LAST_REST]], %last[]
func.func @filter(%m: memref<?x?xf64>, %n: index, %zero: f64, %decay: f64) {
  %last = memref.alloca() : memref<f64>
  affine.for %i = 0 to %n {
    affine.store %zero, %last[] : memref<f64>
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf64>
      %old = affine.load %last[] : memref<f64>
      %scaled = arith.mulf %old, %decay : f64
      %new = arith.addf %scaled, %x : f64
      affine.store %new, %last[] : memref<f64>
      affine.store %new, %m[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// -----

// The statement that is not part of the recurrence gets its own loop, which can be vectorized.
// REMARK: @beside_a_recurrence: affine.for #1 (%i): -p 'distribute{function="beside_a_recurrence" loop=1 noalias=true}
// CHECK-LABEL: @beside_a_recurrence(
// CHECK-NEXT:  affine.for %i_part1 = 1 to %n {
// CHECK-NEXT:    %before = affine.load %sums[%i_part1 + -1]
// CHECK:         affine.store %sum, %sums[%i_part1]
// CHECK:       affine.for %i = 1 to %n {
// CHECK-NEXT:    %x = affine.load %v[%i]
// CHECK:         affine.store %u, %v[%i]
func.func @beside_a_recurrence(%sums: memref<?xf64>, %v: memref<?xf64>, %n: index, %d: f64) {
  affine.for %i = 1 to %n {
    %before = affine.load %sums[%i - 1] : memref<?xf64>
    %sum = arith.addf %before, %d : f64
    affine.store %sum, %sums[%i] : memref<?xf64>
    %x = affine.load %v[%i] : memref<?xf64>
    %q = arith.divf %d, %x : f64
    %r = arith.divf %q, %x : f64
    %s = arith.divf %r, %x : f64
    %t = arith.divf %s, %x : f64
    %u = arith.divf %t, %x : f64
    affine.store %u, %v[%i] : memref<?xf64>
  }
  return
}

// -----

// A short inner loop is unrolled. The outer loop is not jammed, so that LLVM can vectorize it.
// REMARK: @short: affine.for #1 (%i): -p 'unroll{function="short" loop=2},scalar-replace
// CHECK-LABEL: @short(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[C2:.*]] = arith.constant 2 : index
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    %x = affine.load %points[%i, %[[C0]]]
// CHECK-NEXT:    %old = affine.load %norms[%i]
// CHECK:         %{{.*}} = affine.load %points[%i, %[[C1]]]
// CHECK:         %{{.*}} = affine.load %points[%i, %[[C2]]]
// CHECK:         affine.store %{{.*}}, %norms[%i]
func.func @short(%points: memref<?x3xf64>, %norms: memref<?xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %axis = 0 to 3 {
      %x = affine.load %points[%i, %axis] : memref<?x3xf64>
      %old = affine.load %norms[%i] : memref<?xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %norms[%i] : memref<?xf64>
    }
  }
  return
}

// -----

// One access is strided in either loop order, so the nest is tiled into small squares.
// REMARK: transpose{{.*}}: affine.for #1 (%i): -p '{{.*}}tile{function="a \"transpose\"" loop=1 sizes=24,24
// CHECK-LABEL: transpose
// CHECK-NEXT:  affine.for %i_tile = 0 to %n step 24 {
// CHECK-NEXT:    affine.for %j_tile = 0 to %n step 24 {
// CHECK-NEXT:      affine.for %i = affine_map<(d0) -> (d0)>(%i_tile) to min affine_map<(d0)[s0] -> ((d0 + 24), s0)>(%i_tile)[%n] {
// CHECK-NEXT:        affine.for %j = affine_map<(d0) -> (d0)>(%j_tile) to min affine_map<(d0)[s0] -> ((d0 + 24), s0)>(%j_tile)[%n] {
func.func @"a \"transpose\""(%from: memref<2048x2048xf64>, %to: memref<2048x2048xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %from[%j, %i] : memref<2048x2048xf64>
      affine.store %x, %to[%i, %j] : memref<2048x2048xf64>
    }
  }
  return
}

// -----

// A nest whose accesses are already contiguous is left unchanged.
// REMARK: @good_already: affine.for #1 (%i): left unchanged; the cost model expects no transform to make it at least 10% faster
// CHECK-LABEL: @good_already(
// CHECK-NEXT:  affine.for %i = 1 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %above = affine.load %from[%i + -1, %j]
// CHECK-NEXT:      %here = affine.load %from[%i, %j]
// CHECK-NEXT:      %sum = arith.addf %above, %here
// CHECK-NEXT:      affine.store %sum, %to[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @good_already(%from: memref<?x?xf64>, %to: memref<?x?xf64>, %n: index) {
  affine.for %i = 1 to %n {
    affine.for %j = 0 to %n {
      %above = affine.load %from[%i - 1, %j] : memref<?x?xf64>
      %here = affine.load %from[%i, %j] : memref<?x?xf64>
      %sum = arith.addf %above, %here : f64
      affine.store %sum, %to[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// -----

// Interchange would be faster, but would reverse a dependence, so the nest is left unchanged.
// REMARK: @skewed: affine.for #1 (%j): left unchanged; a loop was not interchanged: {{.*}} at distance (1, -1)
// CHECK-LABEL: @skewed(
// CHECK-NEXT:  affine.for %j = 1 to %n {
// CHECK-NEXT:    affine.for %i = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i + 1, %j + -1]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @skewed(%m: memref<?x?xf64>, %n: index) {
  affine.for %j = 1 to %n {
    affine.for %i = 0 to %n {
      %x = affine.load %m[%i + 1, %j - 1] : memref<?x?xf64>
      affine.store %x, %m[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// -----

// An integer accumulator becomes an iter_arg only where that lets LLVM vectorize: along a row.
// REMARK: @largest: affine.for #2 (%k): left unchanged; the cost model expects no transform to make it at least 10% faster
// REMARK: @largest: affine.for #1 (%j): -p 'scalar-replace{function="largest" loop=1 noalias=true}'
// CHECK-LABEL: @largest(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %[[C0]], %n
// CHECK-NEXT:  scf.if %[[RUNS]] {
// CHECK-NEXT:    %old = affine.load %best[0]
// CHECK-NEXT:    %[[BEST:.*]] = affine.for %j = 0 to %n iter_args(%[[OLD_1:.*]] = %old) -> (i32) {
// CHECK-NEXT:      %x = affine.load %m[0, %j]
// CHECK-NEXT:      %new = arith.maxsi %[[OLD_1]], %x
// CHECK-NEXT:      affine.yield %new
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.store %[[BEST]], %best[0]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %k = 0 to %n {
// CHECK-NEXT:    %[[OLD_2:.*]] = affine.load %best[1]
// CHECK-NEXT:    %[[X_1:.*]] = affine.load %m[%k, 0]
// CHECK-NEXT:    %[[NEW_1:.*]] = arith.maxsi %[[OLD_2]], %[[X_1]]
// CHECK-NEXT:    affine.store %[[NEW_1]], %best[1]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @largest(%m: memref<?x?xi32>, %best: memref<2xi32>, %n: index) {
  affine.for %j = 0 to %n {
    %old = affine.load %best[0] : memref<2xi32>
    %x = affine.load %m[0, %j] : memref<?x?xi32>
    %new = arith.maxsi %old, %x : i32
    affine.store %new, %best[0] : memref<2xi32>
  }
  affine.for %k = 0 to %n {
    %old = affine.load %best[1] : memref<2xi32>
    %x = affine.load %m[%k, 0] : memref<?x?xi32>
    %new = arith.maxsi %old, %x : i32
    affine.store %new, %best[1] : memref<2xi32>
  }
  return
}
