// RUN: loopxform-opt %s --allow-unregistered-dialect --split-input-file -p 'generate-copies{loop=i max-bytes=1000 multi-buffer-factor=2}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s --allow-unregistered-dialect --split-input-file | diff %t.mlir -

// The row has any length.
// CHECK-LABEL: @unbounded:
// CHECK-SAME: not copied: %a: the part that one iteration uses has no constant bound
func.func @unbounded(%a: memref<?x?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to %n {
      %y = affine.load %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// One copy would fit, but two would not.
// CHECK-LABEL: @too_large:
// CHECK-SAME: not copied: the local buffers need 2 x 800 bytes, but max-bytes is 1,000
func.func @too_large(%a: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 200 {
      %y = affine.load %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// The size of an opaque element is not known.
// CHECK-LABEL: @opaque_elements:
// CHECK-SAME: not copied: the size of an element is not known
func.func @opaque_elements(%a: memref<8x8x!llvm.ptr>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %y = affine.load %a[%i, %j] : memref<8x8x!llvm.ptr>
    }
  }
  return
}

// -----

// The load may need what the store has just written.
// CHECK-LABEL: @overlap:
// CHECK-SAME: not copied: %a: the load from %b may access the same memory; the only obstacle is that arguments may overlap
func.func @overlap(%a: memref<8x8xf32>, %x: f32, %b: memref<8x8xf32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      affine.store %x, %a[%i, %j] : memref<8x8xf32>
      %y = affine.load %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// -----

// The op may read the buffer through another pointer.
// CHECK-LABEL: @unknown_op:
// CHECK-SAME: not copied: %a: test.op may access the same memory
func.func @unknown_op(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      affine.store %x, %a[%i, %j] : memref<8x8xf32>
      "test.op"() : () -> ()
    }
  }
  return
}

// -----

// The callee would use the original.
// CHECK-LABEL: @call:
// CHECK-SAME: not copied: %a: it is passed to func.call
func.func private @peek(%m: memref<8x8xf32>) {
  %y = affine.load %m[0, 0] : memref<8x8xf32>
  return
}
func.func @call(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      affine.store %x, %a[%i, %j] : memref<8x8xf32>
      func.call @peek(%a) : (memref<8x8xf32>) -> ()
    }
  }
  return
}

// -----

// The region may run later, or in another thread.
// CHECK-LABEL: @unknown_region:
// CHECK-SAME: not copied: %a: it is accessed inside test.op
func.func @unknown_region(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      "test.op"() ({
        %y = memref.load %a[%i, %j] : memref<8x8xf32>
        "test.termop"() : () -> ()
      }) : () -> ()
    }
  }
  return
}

// -----

// The other iteration owns the elements in between.
// CHECK-LABEL: @interleaved_stores:
// CHECK-SAME: not copied: %a: a copy would include elements that the iteration may not access, and another thread of affine.parallel may use them
func.func @interleaved_stores(%a: memref<8x8xf32>, %x: f32) {
  affine.parallel (%i) = (0) to (2) {
    affine.for %j = 0 to 4 {
      affine.store %x, %a[0, %j * 2 + %i] : memref<8x8xf32>
    }
  }
  return
}

// -----

// The copy in would read elements while the other iteration writes them.
// CHECK-LABEL: @interleaved_loads:
// CHECK-SAME: not copied: %a: a copy would include elements that the iteration may not access, and another thread of affine.parallel may use them
func.func @interleaved_loads(%a: memref<8x8xf32>, %x: f32) {
  affine.parallel (%p) = (0) to (2) {
  affine.store %x, %a[0, %p] : memref<8x8xf32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      %y = affine.load %a[0, %j * 2 + %p] : memref<8x8xf32>
    }
  }
  }
  return
}

// -----

// The store never runs, and a copy out would write read-only memory.
// CHECK-LABEL: @constant:
// CHECK-SAME: not copied: %a: it is a constant
memref.global "private" constant @table : memref<8x8xf32> = dense<1.0>
func.func @constant(%x: f32, %never: i1) {
  %a = memref.get_global @table : memref<8x8xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      scf.if %never {
        affine.store %x, %a[%i, %j] : memref<8x8xf32>
      }
    }
  }
  return
}

// -----

// A subview needs strides.
// CHECK-LABEL: @layout:
// CHECK-SAME: not copied: %a: its layout is not strided
func.func @layout(%a: memref<8x8xf32, affine_map<(i, j) -> (j, i mod 4, i floordiv 4)>>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %y = affine.load %a[%i, %j] : memref<8x8xf32, affine_map<(i, j) -> (j, i mod 4, i floordiv 4)>>
    }
  }
  return
}

// -----

// Two elements of the local buffer would stand for one address.
// CHECK-LABEL: @overlapping_elements:
// CHECK-SAME: not copied: %b: its layout may give two of its elements the same address
func.func @overlapping_elements(%x: f32, %b: memref<8x8xf32>) {
  %a = memref.reinterpret_cast %b to offset: [0], sizes: [8, 8], strides: [1, 1] : memref<8x8xf32> to memref<8x8xf32, strided<[1, 1]>>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      affine.store %x, %a[%i, %j] : memref<8x8xf32, strided<[1, 1]>>
    }
  }
  return
}

// -----

// The view has other subscripts than its source.
// CHECK-LABEL: @two_views:
// CHECK-SAME: not copied: %a: it is accessed through views that cannot be compared
func.func @two_views(%a: memref<8x8xf32>, %x: f32) {
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [8, 8], strides: [1, 1] : memref<8x8xf32> to memref<8x8xf32, strided<[1, 1]>>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      affine.store %x, %a[%i, %j] : memref<8x8xf32>
      %y = affine.load %v[%i, %j] : memref<8x8xf32, strided<[1, 1]>>
    }
  }
  return
}

// -----

// Each iteration of the inner loop makes another view.
// CHECK-LABEL: @moving_view:
// CHECK-SAME: not copied: %a: the load from %v goes through a view that cannot be followed
func.func @moving_view(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %v = memref.reinterpret_cast %a to offset: [%j], sizes: [8], strides: [1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: ?>>
      %y = affine.load %v[0] : memref<8xf32, strided<[1], offset: ?>>
    }
  }
  return
}

// -----

// Stencil code may read a halo outside the view that it is given.
// CHECK-LABEL: @outside_the_view:
// CHECK-SAME: not copied: %a: the load from %a may be out of bounds
func.func @outside_the_view(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %y = affine.load %a[%i, %j - 1] : memref<8x8xf32>
    }
  }
  return
}

// -----

// The lanes past the end would no longer be padded.
// CHECK-LABEL: @padded_transfer:
// CHECK-SAME: not copied: %a: the read of %a may be out of bounds
func.func @padded_transfer(%a: memref<?x?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %v = vector.transfer_read %a[%i, %j], %x : memref<?x?xf32>, vector<4xf32>
    }
  }
  return
}

// -----

// The second row is only known once the buffer has been written.
// CHECK-LABEL: @loaded_later:
// CHECK-SAME: not copied: %a: the part that one iteration uses is not known before its first access
func.func @loaded_later(%a: memref<4x4xindex>) {
  affine.for %i = 0 to 4 {
    affine.store %i, %a[0, 0] : memref<4x4xindex>
    %row = affine.load %a[%i, 0] : memref<4x4xindex>
    memref.store %i, %a[%row, %i] : memref<4x4xindex>
  }
  return
}

// -----

// No op can follow the terminator.
// CHECK-LABEL: @in_a_reduction:
// CHECK-SAME: not copied: %a: it is accessed inside scf.reduce
func.func @in_a_reduction(%a: memref<4xindex>, %n: index) {
  %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%n) -> index {
    scf.reduce(%i : index) {
    ^bb0(%x: index, %y: index):
      %z = memref.load %a[%x] : memref<4xindex>
      scf.reduce.return %z : index
    }
  }
  return
}

// -----

// The threads of the caller own interleaved elements.
// CHECK-LABEL: @called_in_parallel:
// CHECK-SAME: not copied: %a: a copy would include elements that the iteration may not access, and another thread of affine.parallel may use them
func.func @called_in_parallel(%a: memref<8x8xindex>, %thread: index) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      affine.store %j, %a[%i, %j * 2 + %thread] : memref<8x8xindex>
    }
  }
  return
}
func.func @caller(%a: memref<8x8xindex>) {
  affine.parallel (%thread) = (0) to (2) {
    func.call @called_in_parallel(%a, %thread) : (memref<8x8xindex>, index) -> ()
  }
  return
}

// -----

// If %gone is true, no store runs, but a copy would.
// CHECK-LABEL: @freed:
// CHECK-SAME: not copied: %a: it may have been freed
func.func @freed(%a: memref<8x8xf32>, %x: f32, %gone: i1) {
  scf.if %gone {
    memref.dealloc %a : memref<8x8xf32>
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      scf.if %gone {
      } else {
        affine.store %x, %a[%i, %j] : memref<8x8xf32>
      }
    }
  }
  return
}

// -----

// The size of a descriptor is not that of the buffer which it describes.
// CHECK-LABEL: @descriptors:
// CHECK-SAME: not copied: the size of an element is not known
func.func @descriptors(%a: memref<8xmemref<1xi8>>) {
  affine.for %i = 0 to 8 {
    %y = affine.load %a[%i] : memref<8xmemref<1xi8>>
  }
  return
}
