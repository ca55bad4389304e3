// RUN: loopxform-opt %s --split-input-file -p 'fuse{shift=true noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// The delay is the least legal one. The ends also hold for a size below the delay.
// REMARK: @look_ahead: affine.for #1 (%i): fused 2 loops, with delays of 0, 5{{$}}
// CHECK-LABEL: @look_ahead(
// CHECK-NEXT:  affine.for %i_first = 0 to min affine_map<()[s0] -> (s0, 5)>()[%n] {
// CHECK-NEXT:    affine.store %x, %m[%i_first]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i = 5 to %n {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 + -5))> (%i)
// CHECK-NEXT:    affine.load %m[%[[J]] + 5]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %j_rest = max affine_map<()[s0] -> (5, s0)>()[%n] to affine_map<()[s0] -> ((s0 + 5))>()[%n] {
// CHECK-NEXT:    %[[K:.*]] = affine.apply affine_map<(d0) -> ((d0 + -5))> (%j_rest)
// CHECK-NEXT:    affine.load %m[%[[K]] + 5]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @look_ahead(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j + 5] : memref<?xf32>
  }
  return
}

// -----

// Ranges that are only offset line up, and need no ends. The deallocation moves after the loop.
// CHECK-LABEL: @offset(
// CHECK-NEXT:  %t = memref.alloc()
// CHECK-NEXT:  %u = memref.alloc()
// CHECK-NEXT:  affine.for %i = 100 to 108 {
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 + -100))> (%i)
// CHECK-NEXT:    affine.store %x, %t[%[[I]]]
// CHECK-NEXT:    affine.store %x, %u[%[[I]]]
// CHECK-NEXT:    affine.load %t[%i + -100]
// CHECK-NEXT:  }
// CHECK-NEXT:  memref.dealloc %u
func.func @offset(%x: f32) {
  %t = memref.alloc() : memref<8xf32>
  %u = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %t[%i] : memref<8xf32>
    affine.store %x, %u[%i] : memref<8xf32>
  }
  memref.dealloc %u : memref<8xf32>
  affine.for %j = 100 to 108 {
    %y = affine.load %t[%j - 100] : memref<8xf32>
  }
  return
}

// -----

// Iterations depend on two rows, so the rows become sequential, and the columns stay parallel.
// REMARK: @rows: {{.*}} with delays of 0, 1, and made their first dimension sequential
// CHECK-LABEL: @rows(
// CHECK-NEXT:  "affine.parallel"()
// CHECK:       affine.for %i = 1 to 9 {
// CHECK-NEXT:    %[[K:.*]] = affine.apply affine_map<(d0) -> ((d0 + -1))> (%i)
// CHECK-NEXT:    "affine.parallel"()
// CHECK-NEXT:    (%[[J:.*]]: index):
// CHECK-NEXT:      affine.store %x, %m[%i, %[[J]]]
// CHECK-NEXT:      affine.load %m[%[[K]], %[[J]]]
// CHECK-NEXT:      affine.load %m[%[[K]] + 1, %[[J]]]
func.func @rows(%m: memref<9x9xf32>, %x: f32) {
  affine.parallel (%i, %j) = (0, 0) to (9, 9) {
    affine.store %x, %m[%i, %j] : memref<9x9xf32>
  }
  affine.parallel (%k, %l) = (0, 0) to (8, 9) {
    %y = affine.load %m[%k, %l] : memref<9x9xf32>
    %z = affine.load %m[%k + 1, %l] : memref<9x9xf32>
  }
  return
}

// -----

// If the first loop is the one that is delayed, both dimensions stay parallel.
// REMARK: @stays_parallel: {{.*}} fused 2 loops, with delays of 1, 0{{$}}
// CHECK-LABEL: @stays_parallel(
// CHECK-NOT:   affine.for
// CHECK:       (%i: index, %[[J:j.*]]: index):
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 + -1))> (%i)
// CHECK-NEXT:    affine.store %x, %m[%[[I]], %[[J]]]
// CHECK-NEXT:    affine.load %m[%i + -1, %[[J]]]
func.func @stays_parallel(%m: memref<9x9xf32>, %x: f32) {
  affine.parallel (%i, %j) = (1, 0) to (9, 9) {
    affine.store %x, %m[%i, %j] : memref<9x9xf32>
  }
  affine.parallel (%k, %l) = (1, 0) to (9, 9) {
    %y = affine.load %m[%k - 1, %l] : memref<9x9xf32>
  }
  return
}

// -----

// Fusing the columns too would make them sequential, so they stay apart.
// REMARK: @columns: {{.*}} not fused: the loop around it is fused, and fusing this one would make it sequential
// CHECK-LABEL: @columns(
// CHECK-NOT:   affine.for
// CHECK:       (%i: index):
// CHECK:         (%j: index):
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK:         (%l: index):
// CHECK-NEXT:      affine.load %m[%i, %l]
func.func @columns(%m: memref<9x9xf32>, %x: f32) {
  affine.parallel (%i, %j) = (0, 0) to (9, 9) {
    affine.store %x, %m[%i, %j] : memref<9x9xf32>
  }
  affine.parallel (%k, %l) = (0, 0) to (9, 8) {
    %y = affine.load %m[%k, %l] : memref<9x9xf32>
    %z = affine.load %m[%k, %l + 1] : memref<9x9xf32>
  }
  return
}

// -----

// A loop that reads backwards needs the last element first, so no constant delay is legal.
// REMARK: @reversed: {{.*}} not fused: the store to %m {{.*}}, even with a delay of 1024
// CHECK-LABEL: @reversed(
// CHECK-NEXT:  affine.for %i = 0 to 4000 {
// CHECK:       affine.for %j = 0 to 4000 {
func.func @reversed(%m: memref<4000xf32>, %x: f32) {
  affine.for %i = 0 to 4000 {
    affine.store %x, %m[%i] : memref<4000xf32>
  }
  affine.for %j = 0 to 4000 {
    %y = affine.load %m[3999 - %j] : memref<4000xf32>
  }
  return
}

// -----

// The legal delay would fuse only one iteration.
// REMARK: @last_element: {{.*}} not fused: the store to %m {{.*}}; that needs a delay of 7, which would leave most iterations unfused
// CHECK-LABEL: @last_element(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK:       affine.for %j = 0 to 8 {
func.func @last_element(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i] : memref<8xf32>
  }
  affine.for %j = 0 to 8 {
    %y = affine.load %m[7] : memref<8xf32>
  }
  return
}

// -----

// The steps must be equal, and strided loops must be known to visit the same grid of indices.
// REMARK: @steps: affine.for #1 (%i): not fused: loop %j has another step
// REMARK: @steps: affine.for #2 (%j): not fused: loop %k has another lower bound, and a step above 1 needs lower bounds that differ by a small constant
// CHECK-LABEL: @steps(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK:       affine.for %j = 0 to 8 step 2 {
// CHECK:       affine.for %k = %n to 8 step 2 {
func.func @steps(%n: index) {
  affine.for %i = 0 to 8 {}
  affine.for %j = 0 to 8 step 2 {}
  affine.for %k = %n to 8 step 2 {}
  return
}

// -----

// The delayed loop would end at 2^63.
// REMARK: @overflow: {{.*}} not fused: the shifted bounds may not fit in index
// CHECK-LABEL: @overflow(
// CHECK-NEXT:  affine.for %i = 9223372036854775800 to 9223372036854775807 {
// CHECK:       affine.for %j = 9223372036854775800 to 9223372036854775807 {
func.func @overflow(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 9223372036854775800 to 9223372036854775807 {
    affine.store %x, %m[%i - 9223372036854775800] : memref<8xf32>
  }
  affine.for %j = 9223372036854775800 to 9223372036854775807 {
    %y = affine.load %m[%j - 9223372036854775799] : memref<8xf32>
  }
  return
}

// -----

// Loops with a run-time step cannot be shifted, but those with one range are still fused.
// REMARK: @run_time_step: scf.for #1 (%i): fused 2 loops{{$}}
// CHECK-LABEL: @run_time_step(
// CHECK-NEXT:  scf.for %i = %l to %n step %s {
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %k = %s to %n step %s {
func.func @run_time_step(%l: index, %n: index, %s: index) {
  scf.for %i = %l to %n step %s {}
  scf.for %j = %l to %n step %s {}
  scf.for %k = %s to %n step %s {}
  return
}

// -----

// The last end would start at a multiple of the step, and %n - %l need not fit in i8.
// REMARK: @narrow_strided: {{.*}} not fused: the shifted bounds may not fit in i8
// CHECK-LABEL: @narrow_strided(
// CHECK:       scf.for %i = %l to %m step %s : i8 {
// CHECK:       scf.for %j = %l to %n step %s : i8 {
func.func @narrow_strided(%l: i8, %m: i8, %n: i8) {
  %s = arith.constant 3 : i8
  scf.for %i = %l to %m step %s : i8 {}
  scf.for %j = %l to %n step %s : i8 {}
  return
}

// -----

// Strided loops with one range need no new bounds, so they are fused in any type.
// REMARK: @narrow_equal: scf.for #1 (%i): fused 2 loops{{$}}
// CHECK-LABEL: @narrow_equal(
// CHECK:       scf.for %i = %l to %n step %s : i8 {
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @narrow_equal(%l: i8, %n: i8) {
  %s = arith.constant 3 : i8
  scf.for %i = %l to %n step %s : i8 {}
  scf.for %j = %l to %n step %s : i8 {}
  return
}

// -----

// The short loop would push 56 of the 64 iterations of the other two into their ends.
// REMARK: @short_loop: {{.*}} fused 2 loops; the next was not fused: the range of loop %k would leave most
// CHECK-LABEL: @short_loop(
// CHECK-NEXT:  affine.for %i = 0 to 64 {
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %k = 0 to 8 {
func.func @short_loop() {
  affine.for %i = 0 to 64 {}
  affine.for %j = 0 to 64 {}
  affine.for %k = 0 to 8 {}
  return
}

// -----

// Subtracting 200 in i8 is adding 56, which wraps, so the sum must not have `nsw`.
// REMARK: @long_delay: scf.for #1 (%i): fused 2 loops, with delays of 0, 200{{$}}
// CHECK-LABEL: @long_delay(
// CHECK:       %[[BACK:.*]] = arith.constant 56 : i8
// CHECK:       scf.for %i = %a to %b step %one : i8 {
// CHECK-NEXT:    memref.store %i, %p[]
// CHECK-NEXT:    %[[J:.*]] = arith.addi %i, %[[BACK]] : i8
// CHECK-NEXT:    memref.store %[[J]], %q[]
func.func @long_delay(%p: memref<i8>, %q: memref<i8>) {
  %a = arith.constant 100 : i8
  %b = arith.constant 110 : i8
  %c = arith.constant -100 : i8
  %d = arith.constant -90 : i8
  %one = arith.constant 1 : i8
  scf.for %i = %a to %b step %one : i8 {
    memref.store %i, %p[] : memref<i8>
  }
  scf.for %j = %c to %d step %one : i8 {
    memref.store %j, %q[] : memref<i8>
  }
  return
}

// -----

// The last load of a row is in the next row, although the length of a row is not a constant.
// REMARK: @run_time_halo: affine.for #1 (%i): not fused: {{.*}} may access the same memory
// CHECK-LABEL: @run_time_halo(
// CHECK:       affine.for %i = 0 to 9 {
// CHECK:       affine.for %k = 0 to 8 {
func.func @run_time_halo(%n: index, %x: f32) {
  %t = memref.alloc(%n) : memref<9x?xf32>
  %v = memref.subview %t[0, 0] [9, %n] [1, 1] : memref<9x?xf32> to memref<9x?xf32, strided<[?, 1]>>
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to %n {
      affine.store %x, %t[%i, %j] : memref<9x?xf32>
    }
  }
  affine.for %k = 0 to 8 {
    affine.for %l = 0 to %n {
      %y = affine.load %v[%k, %l + 1] : memref<9x?xf32, strided<[?, 1]>>
    }
  }
  return
}
