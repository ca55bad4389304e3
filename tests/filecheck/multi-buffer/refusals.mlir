// RUN: loopxform-opt %s --allow-unregistered-dialect --split-input-file -p 'multi-buffer{remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s --allow-unregistered-dialect --split-input-file | diff %t.mlir -

// The read comes before the write.
// CHECK-LABEL: @read_first:
// CHECK-SAME: not multi-buffered: the load from %t may get a value that the same iteration has not written
func.func @read_first(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    %y = affine.load %t[0] : memref<4xf32>
    affine.store %x, %t[0] : memref<4xf32>
  }
  return
}

// -----

// The copy is shorter than what the iteration reads.
// CHECK-LABEL: @short_copy:
// CHECK-SAME: not multi-buffered: the load from %t may get a value that the same iteration has not written
func.func @short_copy(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    %v = memref.subview %t[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
    memref.copy %a, %v : memref<2xf32> to memref<2xf32, strided<[1]>>
    %y = affine.load %t[2] : memref<4xf32>
  }
  return
}

// -----

// The copy skips the element that is read.
// CHECK-LABEL: @strided_copy:
// CHECK-SAME: not multi-buffered: the load from %t may get a value that the same iteration has not written
func.func @strided_copy(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    %v = memref.subview %t[0] [2] [2] : memref<4xf32> to memref<2xf32, strided<[2]>>
    memref.copy %a, %v : memref<2xf32> to memref<2xf32, strided<[2]>>
    %y = affine.load %t[1] : memref<4xf32>
  }
  return
}

// -----

// The cast hides that the copy is short.
// CHECK-LABEL: @short_copy_through_a_cast:
// CHECK-SAME: not multi-buffered: the load from %t may get a value that the same iteration has not written
func.func @short_copy_through_a_cast(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    %v = memref.subview %t[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
    %w = memref.cast %v : memref<2xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
    memref.copy %a, %w : memref<2xf32> to memref<?xf32, strided<[1]>>
    %y = affine.load %t[2] : memref<4xf32>
  }
  return
}

// -----

// The last iteration's value would be in another place.
// CHECK-LABEL: @read_later:
// CHECK-SAME: not multi-buffered: %t may be read after the loop
func.func @read_later(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<4xf32>
    %y = affine.load %t[0] : memref<4xf32>
  }
  %z = affine.load %t[0] : memref<4xf32>
  return
}

// -----

// The callee's type has no offset.
// CHECK-LABEL: @call:
// CHECK-SAME: not multi-buffered: %t is passed to func.call
func.func private @peek(%m: memref<4xf32>) {
  %y = affine.load %m[0] : memref<4xf32>
  return
}
func.func @call(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<4xf32>
    %y = affine.load %t[0] : memref<4xf32>
    func.call @peek(%t) : (memref<4xf32>) -> ()
  }
  return
}

// -----

// An unknown op may keep the buffer.
// CHECK-LABEL: @unknown_op:
// CHECK-SAME: not multi-buffered: %t is passed to test.op
func.func @unknown_op(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<4xf32>
    %y = affine.load %t[0] : memref<4xf32>
    "test.op"(%t) : (memref<4xf32>) -> ()
  }
  return
}

// -----

// The promise would not hold for the second copy.
// CHECK-LABEL: @aligned_view:
// CHECK-SAME: not multi-buffered: %t is used through memref.assume_alignment
func.func @aligned_view(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<4xf32>
    %y = affine.load %t[0] : memref<4xf32>
    %v = memref.assume_alignment %t, 64 : memref<4xf32>
    %z = affine.load %v[0] : memref<4xf32>
  }
  return
}

// -----

// The copies would need a layout too.
// CHECK-LABEL: @layout:
// CHECK-SAME: not multi-buffered: %t has a layout
func.func @layout(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32, strided<[2]>>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<4xf32, strided<[2]>>
    %y = affine.load %t[0] : memref<4xf32, strided<[2]>>
  }
  return
}

// -----

// After a barrier, the load may get another thread's value.
// CHECK-LABEL: @barrier:
// CHECK-SAME: not multi-buffered: test.op may let another thread access %t, which has a memory space
func.func @barrier(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32, 3>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<4xf32, 3>
    "test.op"() : () -> ()
    %y = affine.load %t[0] : memref<4xf32, 3>
  }
  return
}

// -----

// An access past the end would reach the next copy.
// CHECK-LABEL: @out_of_bounds:
// CHECK-SAME: not multi-buffered: the store to %t may be out of bounds
func.func @out_of_bounds(%a: memref<2xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[0] : memref<4xf32>
    %y = affine.load %t[0] : memref<4xf32>
    affine.store %x, %t[%i] : memref<4xf32>
  }
  return
}

// -----

// MLIR may give a dimension of size 1 another stride once the source has a layout.
// CHECK-LABEL: @unit_dimension:
// CHECK-SAME: not multi-buffered: %t is used through memref.expand_shape
func.func @unit_dimension(%x: f32) {
  %t = memref.alloc() : memref<4xf32>
  %v = memref.expand_shape %t [[0, 1]] output_shape [4, 1] : memref<4xf32> into memref<4x1xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %v[0, 0] : memref<4x1xf32>
    %y = affine.load %v[0, 0] : memref<4x1xf32>
  }
  return
}
