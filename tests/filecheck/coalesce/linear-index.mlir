// RUN: xdsl-opt %s -p coalesce | FileCheck %s --check-prefixes=CHECK,DIVIDE
// RUN: xdsl-opt %s -p 'coalesce{indices=count}' | FileCheck %s --check-prefixes=CHECK,COUNT

// `i*n + j` is the counter.
// CHECK-LABEL: @row_major
// CHECK:       scf.for %[[T:[a-z0-9_]*]] = %c0 to %{{[0-9]*}} step %c1 {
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

// So is a tile base plus an offset, scaled and shifted.
// CHECK-LABEL: @tiles
// CHECK:       scf.for %[[T:[a-z0-9_]*]] = %c0 to %{{[0-9]*}} step %{{[0-9]*}} {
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

// It is found inside an access too. With another stride, the indices are needed.
// CHECK-LABEL: @in_a_map
// DIVIDE:      affine.for %[[T:.*]] = 0 to 32 {
// DIVIDE:        affine.store %x, %a[%[[T]] + 1]
// DIVIDE-NEXT:   affine.store %x, %a[%i * 9 + %j]
// COUNT:       scf.for %[[T:[a-z0-9_]*]] =
// COUNT:         memref.store
// COUNT:         arith.muli %i
func.func @in_a_map(%a: memref<64xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%i * 8 + %j + 1] : memref<64xf32>
      affine.store %x, %a[%i * 9 + %j] : memref<64xf32>
    }
  }
  func.return
}
