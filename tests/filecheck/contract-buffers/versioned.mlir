// RUN: loopxform-opt %s --split-input-file -p 'version-loops{loop=1,2 all-pairs=true},fuse{shift=true},contract-buffers{verify-each=true}' | FileCheck %s

// The fused version gets one element. The fallback allocates the whole buffer, and its own view.
// CHECK-LABEL: @both_versions
// CHECK:       %[[SMALL:.*]] = memref.alloc() : memref<1xf32>
// CHECK:       } else {
// CHECK-NEXT:    %[[WHOLE:.*]] = memref.alloc() : memref<65xf32>
// CHECK-NEXT:    %[[VIEW:.*]] = memref.subview %[[WHOLE]]
// CHECK:         affine.store %{{.*}}, %[[VIEW]]
// CHECK:         affine.load %[[VIEW]]
// CHECK:         memref.dealloc %[[WHOLE]]
// CHECK:       memref.dealloc %[[SMALL]]
func.func @both_versions(%in: memref<64xf32>, %out: memref<64xf32>) {
  %t = memref.alloc() : memref<65xf32>
  %v = memref.subview %t[1] [64] [1] : memref<65xf32> to memref<64xf32, strided<[1], offset: 1>>
  affine.for %i = 0 to 64 {
    %x = affine.load %in[%i] : memref<64xf32>
    affine.store %x, %v[%i] : memref<64xf32, strided<[1], offset: 1>>
  }
  affine.for %i = 0 to 64 {
    %x = affine.load %v[%i] : memref<64xf32, strided<[1], offset: 1>>
    affine.store %x, %out[%i] : memref<64xf32>
  }
  memref.dealloc %t : memref<65xf32>
  func.return
}

// -----

// An element is read after either version, so both must keep the one buffer.
// CHECK-LABEL: @read_afterwards
// CHECK:       memref.alloc() : memref<64xf32>
// CHECK:       } else {
// CHECK-NOT:   memref.alloc
func.func @read_afterwards(%in: memref<64xf32>, %out: memref<64xf32>) -> f32 {
  %t = memref.alloc() : memref<64xf32>
  affine.for %i = 0 to 64 {
    %x = affine.load %in[%i] : memref<64xf32>
    affine.store %x, %t[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %x = affine.load %t[%i] : memref<64xf32>
    affine.store %x, %out[%i] : memref<64xf32>
  }
  %first = affine.load %t[0] : memref<64xf32>
  func.return %first : f32
}

// -----

// A stack allocation cannot be freed, so the fallback gets no copy of it.
// CHECK-LABEL: @on_the_stack
// CHECK:       memref.alloca() : memref<64xf32>
// CHECK:       } else {
// CHECK-NOT:   memref.alloc
func.func @on_the_stack(%in: memref<64xf32>, %out: memref<64xf32>) {
  %t = memref.alloca() : memref<64xf32>
  affine.for %i = 0 to 64 {
    %x = affine.load %in[%i] : memref<64xf32>
    affine.store %x, %t[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %x = affine.load %t[%i] : memref<64xf32>
    affine.store %x, %out[%i] : memref<64xf32>
  }
  func.return
}
