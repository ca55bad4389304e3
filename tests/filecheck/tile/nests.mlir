// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'tile{sizes=4,4 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// A point loop ends at a min only if the tile size may not divide the trip count.
// REMARK: @rectangle: affine.for #1 (%i): tiled 2 loops
// CHECK-LABEL: @rectangle(
// CHECK-NEXT:  affine.for %i_tile = 0 to %n step 4 {
// CHECK-NEXT:    affine.for %j_tile = 0 to 16 step 8 {
// CHECK-NEXT:      affine.for %i = affine_map<(d0) -> (d0)>(%i_tile) to min affine_map<(d0)[s0] -> ((d0 + 4), s0)>(%i_tile)[%n] {
// CHECK-NEXT:        affine.for %j = affine_map<(d0) -> (d0)>(%j_tile) to affine_map<(d0) -> ((d0 + 8))>(%j_tile) step 2 {
// CHECK-NEXT:          %x = affine.load %m[%i, %j]
// CHECK-NEXT:          affine.store %x, %m[%i, %j]
// CHECK-NEXT:        }
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @rectangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 16 step 2 {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// The tile loops cover the bounding square, and the point loops stay within the triangle.
// CHECK-LABEL: @triangle(
// CHECK-NEXT:  affine.for %i_tile = 0 to %n step 4 {
// CHECK-NEXT:    affine.for %j_tile = 0 to %n step 4 {
// CHECK-NEXT:      affine.for %i = affine_map<(d0) -> (d0)>(%i_tile) to min affine_map<(d0)[s0] -> ((d0 + 4), s0)>(%i_tile)[%n] {
// CHECK-NEXT:        affine.for %j = affine_map<(d0) -> (d0)>(%j_tile) to min affine_map<(d0, d1) -> ((d0 + 4), (d1 + 1))>(%j_tile, %i) {
// CHECK-NEXT:          %x = affine.load %m[%i, %j]
// CHECK-NEXT:          affine.store %x, %m[%i, %j]
// CHECK-NEXT:        }
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// Stepping past the last tile could wrap in i8, so the tile loop counts tiles in a wider type.
// CHECK-LABEL: @narrow(
// CHECK-NEXT:  %[[C1_I8:.*]] = arith.constant 1 : i8
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : i16
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : i16
// CHECK-NEXT:  %[[C4:.*]] = arith.constant 4 : i16
// CHECK-NEXT:  %[[C4_I8:.*]] = arith.constant 4 : i8
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %ub, %lb
// CHECK-NEXT:  %[[SAFE_STEP:.*]] = arith.select %[[RUNS]], %step, %[[C1_I8]]
// CHECK-NEXT:  %[[LAST_OFFSET:.*]] = arith.subi %[[SPAN]], %[[C1_I8]]
// CHECK-NEXT:  %[[LAST:.*]] = arith.divui %[[LAST_OFFSET]], %[[SAFE_STEP]]
// CHECK-NEXT:  %[[NARROW_COUNT:.*]] = arith.addi %[[LAST]], %[[C1_I8]] : i8
// CHECK-NEXT:  %[[WIDE_COUNT:.*]] = arith.extui %[[NARROW_COUNT]] : i8 to i16
// CHECK-NEXT:  %[[COUNT:.*]] = arith.select %[[RUNS]], %[[WIDE_COUNT]], %[[C0]]
// CHECK-NEXT:  %[[COUNT_LESS_1:.*]] = arith.subi %[[COUNT]], %[[C1]]
// CHECK-NEXT:  %[[LAST_TILE:.*]] = arith.divsi %[[COUNT_LESS_1]], %[[C4]]
// CHECK-NEXT:  %[[ROUNDED_UP:.*]] = arith.addi %[[LAST_TILE]], %[[C1]] : i16
// CHECK-NEXT:  %[[HAS_TILES:.*]] = arith.cmpi slt, %[[C0]], %[[COUNT]]
// CHECK-NEXT:  %[[TILES:.*]] = arith.select %[[HAS_TILES]], %[[ROUNDED_UP]], %[[C0]]
// CHECK-NEXT:  scf.for %i_tile = %[[C0]] to %[[TILES]] step %[[C1]] : i16 {
// CHECK-NEXT:    %[[LENGTH:.*]] = arith.muli %step, %[[C4_I8]]
// CHECK-NEXT:    %[[NUMBER:.*]] = arith.trunci %i_tile : i16 to i8
// CHECK-NEXT:    %[[OFFSET:.*]] = arith.muli %[[NUMBER]], %[[LENGTH]]
// CHECK-NEXT:    %[[START:.*]] = arith.addi %lb, %[[OFFSET]] : i8
// CHECK-NEXT:    %[[NEXT_TILE:.*]] = arith.addi %i_tile, %[[C1]] : i16
// CHECK-NEXT:    %[[HAS_NEXT:.*]] = arith.cmpi slt, %[[NEXT_TILE]], %[[TILES]]
// CHECK-NEXT:    %[[NEXT_START:.*]] = arith.addi %[[START]], %[[LENGTH]] : i8
// CHECK-NEXT:    %[[END:.*]] = arith.select %[[HAS_NEXT]], %[[NEXT_START]], %ub
// CHECK-NEXT:    scf.for %i = %[[START]] to %[[END]] step %step : i8 {
// CHECK-NEXT:      "test.op"(%i)
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @narrow(%lb: i8, %ub: i8, %step: i8) {
  scf.for %i = %lb to %ub step %step : i8 {
    "test.op"(%i) : (i8) -> ()
  }
  return
}

// -----

// Each tile starts its product from the identity 1, and only the tile loop starts from %init.
// CHECK-LABEL: @parallel(
// CHECK-NEXT:  %c0 = arith.constant 0 : index
// CHECK-NEXT:  %c1 = arith.constant 1 : index
// CHECK-NEXT:  %[[C4:.*]] = arith.constant 4 : index
// CHECK-NEXT:  %[[IDENTITY:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %r = "scf.parallel"(%c0, %c0, %n, %n, %[[C4]], %[[C4]], %init)
// CHECK-NEXT:  ^bb0(%i_tile: index, %j_tile: index):
// CHECK-NEXT:    %[[I_NEXT:.*]] = arith.addi %i_tile, %[[C4]] overflow<nsw> : index
// CHECK-NEXT:    %[[J_NEXT:.*]] = arith.addi %j_tile, %[[C4]] overflow<nsw> : index
// CHECK-NEXT:    %[[I_IS_PARTIAL:.*]] = arith.cmpi slt, %n, %[[I_NEXT]]
// CHECK-NEXT:    %[[I_END:.*]] = arith.select %[[I_IS_PARTIAL]], %n, %[[I_NEXT]]
// CHECK-NEXT:    %[[J_IS_PARTIAL:.*]] = arith.cmpi slt, %n, %[[J_NEXT]]
// CHECK-NEXT:    %[[J_END:.*]] = arith.select %[[J_IS_PARTIAL]], %n, %[[J_NEXT]]
// CHECK-NEXT:    %[[TILE_PRODUCT:.*]] = "scf.parallel"(%i_tile, %j_tile, %[[I_END]], %[[J_END]], %c1, %c1, %[[IDENTITY]])
// CHECK-NEXT:    ^bb0(%i: index, %j: index):
// CHECK-NEXT:      scf.reduce(%i : index) {
// CHECK-NEXT:      ^bb0(%a: index, %b: index):
// CHECK-NEXT:        %c = arith.muli %a, %b
// CHECK-NEXT:        scf.reduce.return %c
// CHECK-NEXT:      }
// CHECK-NEXT:    })
// CHECK-NEXT:    scf.reduce(%[[TILE_PRODUCT]] : index) {
// CHECK-NEXT:    ^bb0(%[[A_1:.*]]: index, %[[B_1:.*]]: index):
// CHECK-NEXT:      %[[C_1:.*]] = arith.muli %[[A_1]], %[[B_1]]
// CHECK-NEXT:      scf.reduce.return %[[C_1]]
// CHECK-NEXT:    }
// CHECK-NEXT:  })
// CHECK-NEXT:  return %r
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

// -----

// In another order a partial sum may overflow, so the addition loses its nsw flag.
// CHECK-LABEL: @integer_sum(
// CHECK-NEXT:  %r = affine.for %i_tile = 0 to 8 step 4 iter_args(%a = %init) -> (i32) {
// CHECK-NEXT:    %[[TILE_ROW:.*]] = affine.for %j_tile = 0 to 8 step 4 iter_args(%[[A_1:.*]] = %a) -> (i32) {
// CHECK-NEXT:      %[[TILE:.*]] = affine.for %i = affine_map<(d0) -> (d0)>(%i_tile) to affine_map<(d0) -> ((d0 + 4))>(%i_tile) iter_args(%[[A_2:.*]] = %[[A_1]]) -> (i32) {
// CHECK-NEXT:        %[[ROW:.*]] = affine.for %j = affine_map<(d0) -> (d0)>(%j_tile) to affine_map<(d0) -> ((d0 + 4))>(%j_tile) iter_args(%b = %[[A_2]]) -> (i32) {
// CHECK-NEXT:          %c = arith.addi %b, %x : i32
// CHECK-NEXT:          affine.yield %c
// CHECK-NEXT:        }
// CHECK-NEXT:        affine.yield %[[ROW]]
// CHECK-NEXT:      }
// CHECK-NEXT:      affine.yield %[[TILE]]
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %[[TILE_ROW]]
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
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

// -----

// A floating-point sum without fastmath<reassoc> must keep its order.
// REMARK: @float_sum: {{.*}} not tiled: %b is a reduction by arith.addf without fastmath<reassoc>
// CHECK-LABEL: @float_sum(
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
// CHECK-NEXT:    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
// CHECK-NEXT:      %c = arith.addf %b, %x
// CHECK-NEXT:      affine.yield %c
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %s
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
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

// -----

// A loop-carried value that is not a reduction prevents tiling.
// REMARK: @recurrence: {{.*}} not tiled: %b is carried from one iteration to the next, and is not a reduction
// CHECK-LABEL: @recurrence(
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (i32) {
// CHECK-NEXT:    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (i32) {
// CHECK-NEXT:      %c = arith.muli %b, %b
// CHECK-NEXT:      affine.yield %c
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %s
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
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

// -----

// Tiling would reverse a dependence with distance (1, -1).
// REMARK: @skewed: {{.*}} not tiled: the store to %m {{.*}} is read by the load {{.*}} at distance (1, -1); try skew on this loop first{{$}}
// CHECK-LABEL: @skewed(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i + -1, %j + 1]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @skewed(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// Two memref arguments may overlap, and the remark names the option that rules this out.
// REMARK: @overlap: {{.*}} may access the same memory as the load from %other {{.*}} noalias=true
// CHECK-LABEL: @overlap(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %x = affine.load %other[%i, %j]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @overlap(%m: memref<?x?xf32>, %n: index, %other: memref<?x?xf32>) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %other[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// An op with unknown effects prevents tiling.
// REMARK: @unknown: {{.*}} not tiled: test.op may have any effect
// CHECK-LABEL: @unknown(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      "test.op"()
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @unknown(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      "test.op"() : () -> ()
    }
  }
  return
}

// -----

// An op that may not return prevents tiling.
// REMARK: @assertion: {{.*}} not tiled: cf.assert may not return
// CHECK-LABEL: @assertion(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      cf.assert %ok, "failed"
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @assertion(%m: memref<?x?xf32>, %n: index, %ok: i1) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      cf.assert %ok, "failed"
    }
  }
  return
}

// -----

// A loop that starts at an outer induction variable is tiled only if its step is 1.
// REMARK: @strided_triangle: {{.*}} not tiled: the lower bound of loop %j depends on an outer loop, which requires a step of 1
// CHECK-LABEL: @strided_triangle(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n step 2 {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @strided_triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n step 2 {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// The outer loop of an imperfect nest is declined, and the inner loop is then tiled alone.
// REMARK: @imperfect: affine.for #1 (%i): not tiled: 2 perfectly nested loops are needed, but affine.store is outside loop %j; try distribute first
// CHECK-LABEL: @imperfect(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.store %x, %m[%i, 0]
// CHECK-NEXT:    affine.for %j_tile = 0 to 8 step 4 {
// CHECK-NEXT:      affine.for %j = affine_map<(d0) -> (d0)>(%j_tile) to affine_map<(d0) -> ((d0 + 4))>(%j_tile) {
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @imperfect(%m: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i, 0] : memref<?x?xf32>
    affine.for %j = 0 to 8 {}
  }
  return
}

// -----

// If both bounds depend on the outer loop, the tile loop follows them instead of covering a box.
// CHECK-LABEL: @window(
// CHECK-NEXT:  affine.for %i_tile = 0 to 4000 step 4 {
// CHECK-NEXT:    affine.for %j_tile = affine_map<(d0) -> (d0)>(%i_tile) to affine_map<(d0) -> ((d0 + 11))>(%i_tile) step 4 {
// CHECK-NEXT:      affine.for %i = affine_map<(d0) -> (d0)>(%i_tile) to affine_map<(d0) -> ((d0 + 4))>(%i_tile) {
// CHECK-NEXT:        affine.for %j = max affine_map<(d0, d1) -> (d0, d1)>(%j_tile, %i) to min affine_map<(d0, d1) -> ((d0 + 4), (d1 + 8))>(%j_tile, %i) {
// CHECK-NEXT:          affine.store %x, %m[%i, %j]
// CHECK-NEXT:        }
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @window(%m: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to 4000 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> (d0 + 8)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
