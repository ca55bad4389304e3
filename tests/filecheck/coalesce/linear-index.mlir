// RUN: xdsl-opt %s --split-input-file -p coalesce | FileCheck %s --check-prefixes=CHECK,DIVIDE
// RUN: xdsl-opt %s --split-input-file -p 'coalesce{indices=count}' | FileCheck %s --check-prefixes=CHECK,COUNT

// `i * n + j` is replaced by the induction variable of the merged loop.
// CHECK-LABEL: func.func @row_major(
// CHECK:       %[[PRODUCT:.*]] = arith.muli %m, %n
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %c0
// CHECK-NEXT:  scf.for %[[T:.*]] = %c0 to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    "test.op"(%[[T]])
// CHECK-NEXT:  }
func.func @row_major(%m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    %row = arith.muli %i, %n : index
    scf.for %j = %c0 to %n step %c1 {
      %position = arith.addi %row, %j : index
      "test.op"(%position) : (index) -> ()
    }
  }
  func.return
}

// -----

// The start of a tile plus an offset is the new induction variable, scaled and shifted.
// CHECK-LABEL: func.func @tiles(
// CHECK-DAG:   %[[TOTAL:[0-9]+]] = arith.constant 28 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK:       scf.for %[[T:.*]] = %c0 to %[[TOTAL]] step %[[ONE]] {
// CHECK-NEXT:    %[[SCALED:.*]] = arith.muli %[[T]], %c2
// CHECK-NEXT:    %position = arith.addi %[[SCALED]], %c8
// CHECK-NEXT:    "test.op"(%position)
func.func @tiles() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  scf.for %tile = %c8 to %c64 step %c8 {
    scf.for %offset = %c0 to %c8 step %c2 {
      %position = arith.addi %tile, %offset : index
      "test.op"(%position) : (index) -> ()
    }
  }
  func.return
}

// -----

// The linear index is also found in a subscript. One with another stride needs the old indices.
// CHECK-LABEL: func.func @in_a_map(
// DIVIDE:      affine.for %[[T:.*]] = 0 to 32 {
// DIVIDE-NEXT:   %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 8))> (%[[T]])
// DIVIDE-NEXT:   %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 mod 8))> (%[[T]])
// DIVIDE-NEXT:   affine.store %x, %a[%[[T]] + 1]
// DIVIDE-NEXT:   affine.store %x, %a[%[[I]] * 9 + %[[J]]]
// COUNT:       scf.for %i_j =
// COUNT:         %[[LINEAR:.*]] = arith.addi %i_j,
// COUNT-NEXT:    memref.store %x, %a[%[[LINEAR]]]
// COUNT-NEXT:    %[[ROW:.*]] = arith.muli %i,
// COUNT-NEXT:    %[[OTHER:.*]] = arith.addi %[[ROW]], %j
// COUNT-NEXT:    memref.store %x, %a[%[[OTHER]]]
func.func @in_a_map(%a: memref<64xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%i * 8 + %j + 1] : memref<64xf32>
      affine.store %x, %a[%i * 9 + %j] : memref<64xf32>
    }
  }
  func.return
}
