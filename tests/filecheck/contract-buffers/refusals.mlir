// RUN: loopxform-opt %s --split-input-file -p 'contract-buffers{remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s --split-input-file | diff %t.mlir -

// The producer ends before the consumer starts.
// CHECK-LABEL: @unfused: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %t could overwrite a value that the load from %t still needs (fuse{shift=true} may bring them into one loop)
func.func @unfused(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %y = affine.load %t[%i] : memref<8xf32>
  }
  return
}

// -----

// Two threads would use the same element.
// CHECK-LABEL: @parallel: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %t could overwrite a value that the load from %t still needs (iterations of a parallel loop cannot share an element; see parallel-to-for)
func.func @parallel(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  affine.parallel (%i) = (0) to (8) {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  return
}

// -----

// If the store does not run, the load gets the value of an earlier time step.
// CHECK-LABEL: @conditional_store: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %t could overwrite a value that the load from %t still needs
func.func @conditional_store(%x: f32, %c: i1) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %time = 0 to 2 {
    affine.for %i = 0 to 8 {
      scf.if %c {
        affine.store %x, %t[%i] : memref<8xf32>
      }
      %y = affine.load %t[%i] : memref<8xf32>
    }
  }
  return
}

// -----

// Each time step reads what the one before it wrote.
// CHECK-LABEL: @carried: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %t could overwrite a value that the load from %t still needs
func.func @carried(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %time = 0 to 2 {
    affine.for %i = 0 to 8 {
      %y = affine.load %t[%i] : memref<8xf32>
      affine.store %x, %t[%i] : memref<8xf32>
    }
  }
  return
}

// -----

// The same holds in a while loop, whose iterations the analysis cannot count.
// CHECK-LABEL: @while_loop: not contracted: %t keeps its size, because
// CHECK-SAME: it is accessed in scf.while, which is not a counted loop
func.func @while_loop(%x: f32, %c: i1) {
  %t = memref.alloc() : memref<8xf32>
  scf.while () : () -> () {
    affine.for %i = 0 to 8 {
      %y = affine.load %t[%i] : memref<8xf32>
      affine.store %x, %t[%i] : memref<8xf32>
    }
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}

// -----

// Branches may form a loop too.
// CHECK-LABEL: @other_block: not contracted: %t keeps its size, because
// CHECK-SAME: it is accessed in another block than the one that allocates it
func.func @other_block(%x: f32, %c: i1) {
  %t = memref.alloc() : memref<8xf32>
  cf.br ^again
^again:
  affine.for %i = 0 to 8 {
    %y = affine.load %t[%i] : memref<8xf32>
    affine.store %x, %t[%i] : memref<8xf32>
  }
  cf.cond_br %c, ^again, ^end
^end:
  return
}

// -----

// The buffer escapes through memory.
// CHECK-LABEL: @stored: not contracted: %t keeps its size, because
// CHECK-SAME: it is passed to memref.store
func.func @stored(%x: f32, %box: memref<memref<8xf32>>) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  memref.store %t, %box[] : memref<memref<8xf32>>
  return
}

// -----

// The buffer escapes through a value.
// CHECK-LABEL: @selected: not contracted: %t keeps its size, because
// CHECK-SAME: it is passed to arith.select
func.func @selected(%x: f32, %c: i1, %a: memref<8xf32>) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  %s = arith.select %c, %t, %a : memref<8xf32>
  return
}

// -----

// The dimension is chosen at run time.
// CHECK-LABEL: @any_size: not contracted: %t keeps its size, because
// CHECK-SAME: the result of a memref.dim on it is not known
func.func @any_size(%x: f32, %k: index) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  %n = memref.dim %t, %k : memref<8xf32>
  return
}

// -----

// The threads of a kernel may read what this one only writes.
// CHECK-LABEL: @shared: not contracted: %t keeps its size, because
// CHECK-SAME: it is not in the default memory space
func.func @shared(%x: f32) {
  %t = memref.alloc() : memref<8xf32, 3>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32, 3>
  }
  return
}

// -----

// The new buffer would have other strides.
// CHECK-LABEL: @layout: not contracted: %t keeps its size, because
// CHECK-SAME: it has a layout
func.func @layout(%x: f32) {
  %t = memref.alloc() : memref<8xf32, strided<[2]>>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32, strided<[2]>>
    %y = affine.load %t[%i] : memref<8xf32, strided<[2]>>
  }
  return
}

// -----

// A copy needs every element.
// CHECK-LABEL: @whole: not contracted: %t keeps its size, because
// CHECK-SAME: memref.copy accesses all of it at once
func.func @whole(%x: f32, %a: memref<8xf32>) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  memref.copy %t, %a : memref<8xf32> to memref<8xf32>
  return
}

// -----

// The only dimension holds a vector.
// CHECK-LABEL: @one_vector: not contracted: %t keeps its size, because
// CHECK-SAME: in each of its dimensions, some op accesses several elements at once
func.func @one_vector(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 7 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = vector.load %t[%i] : memref<8xf32>, vector<2xf32>
  }
  return
}

// -----

// The transfer reads its padding at the end of the buffer, and would not in a ring.
// CHECK-LABEL: @one_lane: not contracted: %t keeps its size, because
// CHECK-SAME: vector.transfer_read has a vector with a dimension of size 1
func.func @one_lane(%x: f32, %n: index) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to %n {
    %y = vector.transfer_read %t[%i], %x : memref<8xf32>, vector<1xf32>
  }
  return
}

// -----

// The rows of the vector are not adjacent in the buffer.
// CHECK-LABEL: @gaps: not contracted: %t keeps its size, because
// CHECK-SAME: the load from %v goes through a view that cannot be followed
func.func @gaps(%x: f32, %k: index) {
  %t = memref.alloc() : memref<8x8xf32>
  %v = memref.subview %t[0, 0] [4, 8] [2, 1] : memref<8x8xf32> to memref<4x8xf32, strided<[16, 1]>>
  %y = vector.load %v[%k, %k] : memref<4x8xf32, strided<[16, 1]>>, vector<2x2xf32>
  return
}

// -----

// The view has strides of its own.
// CHECK-LABEL: @reinterpreted: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %v goes through a view that cannot be followed
func.func @reinterpreted(%x: f32) {
  %t = memref.alloc() : memref<8x8xf32>
  %v = memref.reinterpret_cast %t to offset: [0], sizes: [8], strides: [2] : memref<8x8xf32> to memref<8xf32, strided<[2]>>
  affine.for %i = 0 to 8 {
    affine.store %x, %v[%i] : memref<8xf32, strided<[2]>>
    %y = affine.load %v[%i] : memref<8xf32, strided<[2]>>
  }
  return
}

// -----

// Each access would need a remainder.
// CHECK-LABEL: @collapsed: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %v goes through a view that merges dimensions
func.func @collapsed(%x: f32) {
  %t = memref.alloc() : memref<8x8xf32>
  %v = memref.collapse_shape %t [[0, 1]] : memref<8x8xf32> into memref<64xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %v[%i] : memref<64xf32>
    %y = affine.load %v[%i] : memref<64xf32>
  }
  return
}

// -----

// The access runs into the next row, which would no longer follow this one.
// CHECK-LABEL: @next_row: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %v may go past the end of a row
func.func @next_row(%x: f32) {
  %t = memref.alloc() : memref<8x8xf32>
  %v = memref.subview %t[0, 1] [8, 7] [1, 1] : memref<8x8xf32> to memref<8x7xf32, strided<[8, 1], offset: 1>>
  affine.for %i = 0 to 8 {
    affine.store %x, %v[0, %i] : memref<8x7xf32, strided<[8, 1], offset: 1>>
    %y = affine.load %v[0, %i] : memref<8x7xf32, strided<[8, 1], offset: 1>>
  }
  return
}

// -----

// The last lanes of the vector come from the next row.
// CHECK-LABEL: @long_vector: not contracted: %t keeps its size, because
// CHECK-SAME: the load from %t may go past the end of a row
func.func @long_vector() {
  %t = memref.alloc() : memref<9x8xf32>
  affine.for %i = 0 to 8 {
    %y = vector.load %t[%i, %i] : memref<9x8xf32>, vector<4xf32>
  }
  return
}

// -----

// The same holds if the length of a row is known only at run time.
// CHECK-LABEL: @run_time_row: not contracted: %t keeps its size, because
// CHECK-SAME: the load from %t may go past the end of a row
func.func @run_time_row(%n: index) {
  %t = memref.alloc(%n) : memref<9x?xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to %n {
      %y = vector.load %t[%i, %j] : memref<9x?xf32>, vector<2xf32>
    }
  }
  return
}

// -----

// The halo of the view is in the next row, and the length of a row is a sum.
// CHECK-LABEL: @run_time_halo: not contracted: %t keeps its size, because
// CHECK-SAME: the load from %v may go past the end of a row
func.func @run_time_halo(%n: index) {
  %c2 = arith.constant 2 : index
  %m = arith.addi %n, %c2 : index
  %t = memref.alloc(%m) : memref<9x?xf32>
  %v = memref.subview %t[0, 0] [9, %m] [1, 1] : memref<9x?xf32> to memref<9x?xf32, strided<[?, 1]>>
  affine.for %i = 0 to 8 {
    %y = affine.load %v[%i, symbol(%m)] : memref<9x?xf32, strided<[?, 1]>>
  }
  return
}

// -----

// Nothing reads what the parallel loop stores, but its threads must not store to one element.
// CHECK-LABEL: @dead_parallel_store: not contracted: %t keeps its size, because
// CHECK-SAME: the store to %t could race with a write in another iteration
func.func @dead_parallel_store(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  affine.parallel (%i) = (0) to (8) {
    affine.store %x, %t[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    %y = affine.load %t[%i] : memref<8xf32>
  }
  return
}
