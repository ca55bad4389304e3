// RUN: loopxform-opt %s --split-input-file -p 'privatize{remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s --split-input-file | diff %t.mlir -

// The write may not run, so the read may get the value of an earlier iteration.
// CHECK-LABEL: @conditional_write: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %t may get a value that the same iteration has not written
func.func @conditional_write(%c: i1) {
  %t = memref.alloca() : memref<index>
  affine.for %i = 0 to 8 {
    scf.if %c {
      affine.store %i, %t[] : memref<index>
    }
    %w = affine.load %t[] : memref<index>
  }
  return
}

// -----

// The inner loop that writes may be empty.
// CHECK-LABEL: @empty_inner_loop: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %t may get a value that the same iteration has not written
func.func @empty_inner_loop(%n: index) {
  %t = memref.alloca() : memref<8xindex>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to %n {
      affine.store %i, %t[%j] : memref<8xindex>
    }
    %w = affine.load %t[0] : memref<8xindex>
  }
  return
}

// -----

// One element that is read is not written.
// CHECK-LABEL: @partial_write: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %t may get a value that the same iteration has not written
func.func @partial_write() {
  %t = memref.alloca() : memref<8xindex>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 7 {
      affine.store %i, %t[%j] : memref<8xindex>
    }
    affine.for %j = 0 to 8 {
      %w = affine.load %t[%j] : memref<8xindex>
    }
  }
  return
}

// -----

// A write with an unknown subscript covers no read.
// CHECK-LABEL: @unknown_subscript: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %t may get a value that the same iteration has not written
func.func @unknown_subscript(%a: memref<8xindex>) {
  %t = memref.alloca() : memref<8xindex>
  affine.for %i = 0 to 8 {
    %k = affine.load %a[%i] : memref<8xindex>
    memref.store %i, %t[%k] : memref<8xindex>
    %w = affine.load %t[0] : memref<8xindex>
  }
  return
}

// -----

// A fill of a strided view leaves the elements in between as they were.
// CHECK-LABEL: @strided_fill: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %t may get a value that the same iteration has not written
func.func @strided_fill(%x: f32) {
  %t = memref.alloca() : memref<8xf32>
  %v = memref.subview %t[0] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2]>>
  affine.for %i = 0 to 8 {
    linalg.fill ins(%x : f32) outs(%v : memref<4xf32, strided<[2]>>)
    %w = affine.load %t[1] : memref<8xf32>
  }
  return
}

// -----

// The last iteration may not be the last one that writes.
// CHECK-LABEL: @last_writer_is_unknown: affine.for #1 (%i):
// CHECK-SAME: not privatized: %t may be read after the loop, and the last iteration may not overwrite every element that the earlier ones write
func.func @last_writer_is_unknown(%t: memref<index>, %c: i1) {
  affine.for %i = 0 to 8 {
    scf.if %c {
      affine.store %i, %t[] : memref<index>
    }
  }
  return
}

// -----

// The last iteration writes fewer elements than the others.
// CHECK-LABEL: @shrinking: affine.for #1 (%i):
// CHECK-SAME: not privatized: %t may be read after the loop, and the last iteration may not overwrite every element that the earlier ones write
func.func @shrinking(%t: memref<8xindex>) {
  affine.for %i = 0 to 8 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to 8 {
      affine.store %i, %t[%j] : memref<8xindex>
    }
  }
  return
}

// -----

// Another argument may be the same memory.
// CHECK-LABEL: @overlap: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %a may access the memory of %t; the only obstacle is that arguments may overlap
func.func @overlap(%t: memref<index>, %a: memref<8xindex>) {
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
    %w = affine.load %a[%i] : memref<8xindex>
  }
  return
}

// -----

// The loop may reach the buffer through its stored address.
// CHECK-LABEL: @stored_address: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %u may access the memory of %t
func.func @stored_address(%p: memref<memref<index>>) {
  %t = memref.alloca() : memref<index>
  memref.store %t, %p[] : memref<memref<index>>
  %u = memref.load %p[] : memref<memref<index>>
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
    %w = affine.load %u[] : memref<index>
  }
  return
}

// -----

// An external function may do anything.
// CHECK-LABEL: @external_call: affine.for #1 (%i):
// CHECK-SAME: not privatized: func.call may have any effect
func.func @external_call() {
  %t = memref.alloca() : memref<index>
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
    func.call @use(%t) : (memref<index>) -> ()
  }
  return
}
func.func private @use(memref<index>)

// -----

// A function reads the global itself, so it would not see a copy.
// CHECK-LABEL: @callee_reads_global: affine.for #1 (%i):
// CHECK-SAME: not privatized: func.call cannot use a copy of %g
func.func @callee_reads_global() {
  %t = memref.get_global @g : memref<index>
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
    func.call @peek() : () -> ()
  }
  return
}
memref.global @g : memref<index> = dense<0>
func.func private @peek() {
  %g = memref.get_global @g : memref<index>
  %x = affine.load %g[] : memref<index>
  return
}

// -----

// The loop frees the buffer.
// CHECK-LABEL: @freed: affine.for #1 (%i):
// CHECK-SAME: not privatized: memref.dealloc cannot use a copy of %t
func.func @freed(%c: i1) {
  %t = memref.alloc() : memref<index>
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
    scf.if %c {
      memref.dealloc %t : memref<index>
    }
  }
  return
}

// -----

// An atomic op may publish the buffer to another thread.
// CHECK-LABEL: @atomic: affine.for #1 (%i):
// CHECK-SAME: not privatized: memref.atomic_rmw may let another thread read %t
func.func @atomic(%t: memref<index> {llvm.noalias}, %flags: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
    %old = memref.atomic_rmw addi %x, %flags[%i] : (i32, memref<8xi32>) -> i32
  }
  return
}

// -----

// A copy could not be allocated in every memory space.
// CHECK-LABEL: @memory_space: affine.for #1 (%i):
// CHECK-SAME: not privatized: %t is not in the default memory space
func.func @memory_space(%t: memref<index, 3>) {
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index, 3>
  }
  return
}

// -----

// An argument with a layout may be a view whose surroundings are accessed too.
// CHECK-LABEL: @layout: affine.for #1 (%i):
// CHECK-SAME: not privatized: %t has a layout, which a copy would not have
func.func @layout(%t: memref<4xindex, strided<[2]>>) {
  affine.for %i = 0 to 8 {
    affine.store %i, %t[0] : memref<4xindex, strided<[2]>>
  }
  return
}

// -----

// A reinterpreted argument may reach further than a copy would.
// CHECK-LABEL: @reinterpreted: affine.for #1 (%i):
// CHECK-SAME: not privatized: the store to %v goes through a view that cannot be followed
func.func @reinterpreted(%t: memref<4xindex>) {
  %v = memref.reinterpret_cast %t to offset: [0], sizes: [8], strides: [1] : memref<4xindex> to memref<8xindex>
  affine.for %i = 0 to 8 {
    affine.store %i, %v[7] : memref<8xindex>
  }
  return
}

// -----

// An access past the end of an argument would be past the end of the copy.
// CHECK-LABEL: @halo: affine.for #1 (%i):
// CHECK-SAME: not privatized: the store to %t may be out of bounds
func.func @halo(%t: memref<8xindex>) {
  affine.for %i = 0 to 8 {
    affine.store %i, %t[8] : memref<8xindex>
  }
  return
}

// -----

// Another dependence keeps the loop sequential, so a copy gains nothing.
// CHECK-LABEL: @no_gain: affine.for #1 (%i):
// CHECK-SAME: not privatized: it would stay sequential even with a private copy of %t; select the loop to privatize it anyway
func.func @no_gain(%a: memref<9xindex>) {
  %t = memref.alloca() : memref<index>
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
    %w = affine.load %a[%i] : memref<9xindex>
    affine.store %w, %a[%i + 1] : memref<9xindex>
  }
  return
}

// -----

// A vector store to every other row of the buffer does not write the rows in between.
// CHECK-LABEL: @strided_vector: affine.for #1 (%i):
// CHECK-SAME: not privatized: the load from %t may get a value that the same iteration has not written
func.func @strided_vector(%x: vector<2x2xf32>) {
  %zero = arith.constant 0 : index
  %t = memref.alloca() : memref<4x2xf32>
  %v = memref.subview %t[0, 0] [2, 2] [2, 1] : memref<4x2xf32> to memref<2x2xf32, strided<[4, 1]>>
  affine.for %i = 0 to 8 {
    vector.store %x, %v[%zero, %zero] : memref<2x2xf32, strided<[4, 1]>>, vector<2x2xf32>
    %w = affine.load %t[1, 0] : memref<4x2xf32>
  }
  return
}

// -----

// The wait counts as reading the buffer, but has no operand for it.
// CHECK-LABEL: @dma: affine.for #1 (%i):
// CHECK-SAME: not privatized: memref.dma_wait cannot use a copy of %t
func.func @dma(%far: memref<8xindex, 1>, %tags: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<1xindex>
  affine.for %i = 0 to 8 {
    affine.store %i, %t[0] : memref<1xindex>
    memref.dma_start %t[%c0], %far[%i], %c1, %tags[%i] : memref<1xindex>, memref<8xindex, 1>, memref<8xi32>
    memref.dma_wait %tags[%i], %c1 : memref<8xi32>
  }
  return
}
