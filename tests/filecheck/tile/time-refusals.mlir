// RUN: loopxform-opt %s --split-input-file -p 'tile{loop=t time=true sizes=4,8}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s --split-input-file | diff %t.mlir -

// The first element needs the last one, so no tile can run ahead of the others.
// CHECK-LABEL: @periodic: affine.for #1 (%t):
// CHECK-SAME: not tiled: no skew factor up to 64 makes the tiles legal: the store to %a
func.func @periodic(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 999 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
    %last = affine.load %a[998] : memref<?xf32>
    affine.store %last, %a[2] : memref<?xf32>
  }
  func.return
}

// -----

// The second sweep starts with the element that the first one wrote last.
// CHECK-LABEL: @mirrored: affine.for #1 (%t):
// CHECK-SAME: not tiled: no skew factor up to 64 makes the tiles legal
func.func @mirrored(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 999 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
    affine.for %i = 1 to 999 {
      %x = affine.load %a[%i * -1 + 999] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// Two arguments may be the same buffer at any offset.
// CHECK-LABEL: @overlap: affine.for #1 (%t):
// CHECK-SAME: not tiled: {{.*}}use noalias=true
func.func @overlap(%a: memref<?xf32>, %b: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 99 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %b[%i] : memref<?xf32>
    }
    affine.for %i = 1 to 99 {
      %x = affine.load %b[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// Each tile would have to start from the same pair of buffers.
// CHECK-LABEL: @swapped: affine.for #1 (%t):
// CHECK-SAME: not tiled: %p changes from one time step to the next; if it swaps buffers, unroll it first
func.func @swapped(%a: memref<?xf32>, %b: memref<?xf32>) {
  %r:2 = affine.for %t = 0 to 64 iter_args(%p = %a, %q = %b) -> (memref<?xf32>, memref<?xf32>) {
    affine.for %i = 1 to 99 {
      %x = affine.load %p[%i + 1] : memref<?xf32>
      affine.store %x, %q[%i] : memref<?xf32>
    }
    affine.yield %q, %p : memref<?xf32>, memref<?xf32>
  }
  func.return
}

// -----

// A tile cannot span a whole number of time steps of unknown length.
// CHECK-LABEL: @run_time_step: scf.for #1 (%t):
// CHECK-SAME: not tiled: a time loop must be sequential and signed, and have a constant step
func.func @run_time_step(%a: memref<?xf32>, %n: index) {
  scf.for %t = %n to %n step %n {
    affine.for %i = 1 to 99 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// The tile loop needs the range of the sweep before the time loop starts.
// CHECK-LABEL: @shrinking: affine.for #1 (%t):
// CHECK-SAME: not tiled: {{.*}}%i covers a range that is not known before the time loop
func.func @shrinking(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to 99 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// A tile that starts between two iterations would shift them.
// CHECK-LABEL: @strided: affine.for #1 (%t):
// CHECK-SAME: not tiled: {{.*}}%i must be signed, have a step of 1
func.func @strided(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 99 step 2 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// Each tile would start the sum again.
// CHECK-LABEL: @sum: affine.for #1 (%t):
// CHECK-SAME: not tiled: {{.*}}%i has results
func.func @sum(%a: memref<?xf32>, %v: f32) {
  affine.for %t = 0 to 64 {
    %sum = affine.for %i = 1 to 99 iter_args(%s = %v) -> (f32) {
      affine.store %s, %a[%i] : memref<?xf32>
      %next = arith.addf %s, %v : f32
      affine.yield %next : f32
    }
  }
  func.return
}

// -----

// Each tile would get a buffer of its own.
// CHECK-LABEL: @allocation: affine.for #1 (%t):
// CHECK-SAME: not tiled: memref.alloca is in the time loop, but is not a load, a store or a loop nest
func.func @allocation(%a: memref<?xf32>, %n: index) {
  affine.for %t = 0 to 64 {
    %b = memref.alloca(%n) : memref<?xf32>
    affine.for %i = 1 to 99 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %b[%i] : memref<?xf32>
    }
    affine.for %i = 1 to 99 {
      %x = affine.load %b[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// A later tile would load a value that an earlier one has already overwritten.
// CHECK-LABEL: @loaded_before: affine.for #1 (%t):
// CHECK-SAME: not tiled: {{.*}}%i comes between a load and its use
func.func @loaded_before(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    %first = affine.load %a[1] : memref<?xf32>
    affine.for %i = 1 to 99 {
      affine.store %first, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// The store is at another place in each time step.
// CHECK-LABEL: @moving_store: affine.for #1 (%t):
// CHECK-SAME: not tiled: the position of affine.store in the grid of loop %i cannot be read
func.func @moving_store(%a: memref<?xf32>, %v: f32) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 99 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
    affine.store %v, %a[%t floordiv 2] : memref<?xf32>
  }
  func.return
}

// -----

// Another thread may wait for the end of a sweep.
// CHECK-LABEL: @atomic: affine.for #1 (%t):
// CHECK-SAME: not tiled: memref.atomic_rmw may synchronize with another thread
func.func @atomic(%a: memref<?xf32>, %v: f32) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 99 {
      %old = memref.atomic_rmw addf %v, %a[%i] : (f32, memref<?xf32>) -> f32
    }
  }
  func.return
}

// -----

// The calls would run in another order.
// CHECK-LABEL: @call: affine.for #1 (%t):
// CHECK-SAME: not tiled: func.call may have any effect
func.func @call(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 99 {
      func.call @unknown() : () -> ()
    }
  }
  func.return
}
func.func private @unknown()

// -----

// The last tile would end past 127.
// CHECK-LABEL: @narrow: scf.for #1 (%t):
// CHECK-SAME: not tiled: the bounds of a tile may overflow i8
func.func @narrow(%a: memref<?xf32>, %v: f32) {
  %c1 = arith.constant 1 : i8
  %end = arith.constant 125 : i8
  scf.for %t = %c1 to %end step %c1 : i8 {
    scf.for %i = %c1 to %end step %c1 : i8 {
      %k = arith.index_cast %i : i8 to index
      memref.store %v, %a[%k] : memref<?xf32>
    }
  }
  func.return
}

// -----

// There is nothing to tile along with the time loop.
// CHECK-LABEL: @no_sweep: affine.for #1 (%t):
// CHECK-SAME: not tiled: {{.*}}%t has no perfect nest of depth 1 inside
func.func @no_sweep(%a: memref<?xf32>, %v: f32) {
  affine.for %t = 0 to 64 {
    affine.store %v, %a[0] : memref<?xf32>
  }
  func.return
}
