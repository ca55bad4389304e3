// RUN: loopxform-opt %s --split-input-file -p 'fold-subviews{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// A view with a stride and a dropped dimension is folded into the map of the store.
// REMARK: @row: affine.for #1 (%i): folded subviews into 1 op
// CHECK-LABEL: @row(
// CHECK:       affine.store %x, %a[%i, %j * 2 + 1]
func.func @row(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    %v = memref.subview %a[%i, 1] [1, 4] [1, 2] : memref<8x8xf32> to memref<4xf32, strided<[2], offset: ?>>
    affine.for %j = 0 to 4 {
      affine.store %x, %v[%j] : memref<4xf32, strided<[2], offset: ?>>
    }
  }
  func.return
}

// -----

// The subscript in the source would be a product of two values.
// REMARK: @run_time_stride: affine.for #1 (%i): not folded: the subscripts in the source of the subview are not affine
func.func @run_time_stride(%a: memref<?xf32>, %x: f32, %s: index) {
  %v = memref.subview %a[0] [4] [%s] : memref<?xf32> to memref<4xf32, strided<[?]>>
  affine.for %i = 0 to 4 {
    affine.store %x, %v[%i] : memref<4xf32, strided<[?]>>
  }
  func.return
}

// -----

// This access would be out of bounds in the source as well.
// REMARK: @past_the_row: affine.for #1 (%j): not folded: an access runs past the end of a row of the source
func.func @past_the_row(%a: memref<8x8xf32>, %x: f32) {
  %v = memref.subview %a[1, 1] [6, 6] [1, 1] : memref<8x8xf32> to memref<6x6xf32, strided<[8, 1], offset: 9>>
  affine.for %j = 0 to 9 {
    affine.store %x, %v[0, %j] : memref<6x6xf32, strided<[8, 1], offset: 9>>
  }
  func.return
}

// -----

// Looking through the cast alone would fold no subview.
// REMARK: @cast: affine.for #1 (%i): not folded: the subscripts in the source of the subview are not affine
func.func @cast(%a: memref<?xf32>, %x: f32, %s: index) {
  %v = memref.subview %a[0] [4] [%s] : memref<?xf32> to memref<4xf32, strided<[?]>>
  %w = memref.cast %v : memref<4xf32, strided<[?]>> to memref<?xf32, strided<[?]>>
  affine.for %i = 0 to 4 {
    affine.store %x, %w[%i] : memref<?xf32, strided<[?]>>
  }
  func.return
}
