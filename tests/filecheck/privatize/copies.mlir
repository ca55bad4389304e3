// RUN: loopxform-opt %s --split-input-file -p 'privatize{verify-each=true}' -o %t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: loopxform-opt %t.mlir --split-input-file -p privatize | diff %t.mlir -
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// A local scalar that nothing reads afterwards gets a copy, and the loop keeps its range.
// CHECK-LABEL: @scalar
// CHECK:      affine.for %i = 0 to %n {
// CHECK-NEXT:   %[[T:.*]] = memref.alloc() : memref<f32>
// CHECK-NEXT:   affine.store %x, %[[T]][]
// CHECK-NEXT:   %w = affine.load %[[T]][]
// CHECK-NEXT:   affine.store %w, %a[%i]
// CHECK-NEXT:   memref.dealloc %[[T]]
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %t :
func.func @scalar(%a: memref<?xf32>, %n: index, %x: f32) {
  %t = memref.alloc() : memref<f32>
  %before = affine.load %t[] : memref<f32>
  affine.for %i = 0 to %n {
    affine.store %x, %t[] : memref<f32>
    %w = affine.load %t[] : memref<f32>
    affine.store %w, %a[%i] : memref<?xf32>
  }
  memref.dealloc %t : memref<f32>
  return
}

// -----

// The caller can see an argument, so the last iteration runs on it, if there is an iteration.
// CHECK-LABEL: @argument
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : index
// CHECK-NEXT: %[[SIZE:.*]] = memref.dim %t, %[[ZERO]]
// CHECK-NEXT: %[[RUNS:.*]] = arith.cmpi slt, %[[ZERO]], %n
// CHECK-NEXT: scf.if %[[RUNS]] {
// CHECK-NEXT:   affine.for %i = 0 to affine_map<()[s0] -> ((s0 + -1))>()[%n] {
// CHECK-NEXT:     %[[T:.*]] = memref.alloc(%[[SIZE]]) : memref<?xindex>
// CHECK-NEXT:     affine.for %j = 0 to %m {
// CHECK-NEXT:       affine.store %i, %[[T]][%j]
// CHECK:          affine.load %[[T]][
// CHECK:          memref.dealloc %[[T]]
// CHECK-NEXT:   }
// CHECK-NEXT:   %i_last = affine.apply affine_map<(d0) -> ((d0 + -1))> (%n)
// CHECK-NEXT:   affine.for %[[J:.*]] = 0 to %m {
// CHECK-NEXT:     affine.store %i_last, %t[%[[J]]]
// CHECK:          affine.load %t[
// CHECK-NEXT:     affine.store %{{.*}}, %a[%i_last,
func.func @argument(%a: memref<?x?xindex>, %t: memref<?xindex> {llvm.noalias}, %n: index, %m: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      affine.store %i, %t[%j] : memref<?xindex>
    }
    affine.for %k = 0 to %m {
      %w = affine.load %t[%k] : memref<?xindex>
      affine.store %w, %a[%i, %k] : memref<?x?xindex>
    }
  }
  return
}

// -----

// The last iteration of a loop with a step is not at its upper bound.
// CHECK-LABEL: @global
// CHECK:      affine.for %i = 1 to 9 step 4 {
// CHECK-NEXT:   %[[T:.*]] = memref.alloc()
// CHECK:        affine.store %i, %[[T]][]
// CHECK:      }
// CHECK-NEXT: %[[G:.*]] = memref.get_global @g
// CHECK-NEXT: affine.store %i_last, %[[G]][]
func.func @global() {
  affine.for %i = 1 to 11 step 4 {
    %g = memref.get_global @g : memref<index>
    affine.store %i, %g[] : memref<index>
  }
  return
}
memref.global @g : memref<index> = dense<0>

// -----

// Each inner loop gets its own copy. A later loop that writes before it reads needs no last value.
// CHECK-LABEL: @siblings
// CHECK:      affine.for %i = 0 to 8 {
// CHECK-NEXT:   affine.for %j = 0 to 8 {
// CHECK-NEXT:     %[[A:.*]] = memref.alloc()
// CHECK-NEXT:     affine.store %j, %[[A]][]
// CHECK:        affine.for %k = 0 to 8 {
// CHECK-NEXT:     %[[B:.*]] = memref.alloc()
// CHECK-NEXT:     affine.store %k, %[[B]][]
// CHECK:      affine.for %l = 0 to 8 {
// CHECK-NEXT:   %[[C:.*]] = memref.alloc()
// CHECK-NEXT:   affine.store %l, %[[C]][]
func.func @siblings(%a: memref<8x8xindex>) {
  %t = memref.alloca() : memref<index>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %j, %t[] : memref<index>
    }
    affine.for %k = 0 to 8 {
      affine.store %k, %t[] : memref<index>
      %w = affine.load %t[] : memref<index>
      affine.store %w, %a[%i, %k] : memref<8x8xindex>
    }
  }
  affine.for %l = 0 to 8 {
    affine.store %l, %t[] : memref<index>
    %w = affine.load %t[] : memref<index>
    affine.store %w, %a[%l, 0] : memref<8x8xindex>
  }
  return
}

// -----

// A read that comes before the loop in the text gets its last value in the next outer iteration.
// CHECK-LABEL: @read_in_the_next_round
// CHECK:      affine.load %t[]
// CHECK:      affine.for %i = 0 to 7 {
// CHECK:      }
// CHECK-NEXT: affine.store %i_last, %t[]
func.func @read_in_the_next_round(%a: memref<8xindex>) {
  %t = memref.alloca() : memref<index>
  affine.for %round = 0 to 8 {
    %w = affine.load %t[] : memref<index>
    affine.store %w, %a[%round] : memref<8xindex>
    affine.for %i = 0 to 8 {
      affine.store %i, %t[] : memref<index>
    }
  }
  return
}

// -----

// A buffer whose address is stored may be read by anyone afterwards.
// CHECK-LABEL: @address_is_stored
// CHECK:      memref.store %t, %place[]
// CHECK:      affine.for %i = 0 to 7 {
// CHECK:      }
// CHECK-NEXT: affine.store %i_last, %t[]
func.func @address_is_stored(%place: memref<memref<index>>) {
  %t = memref.alloc() : memref<index>
  memref.store %t, %place[] : memref<memref<index>>
  affine.for %i = 0 to 8 {
    affine.store %i, %t[] : memref<index>
  }
  return
}

// -----

// A write in both arms of a branch covers a read, which may itself be under any condition.
// CHECK-LABEL: @both_arms
// CHECK:      %[[T:.*]] = memref.alloc()
// CHECK:      affine.store %x, %[[T]][]
// CHECK:      affine.store %y, %[[T]][]
// CHECK:      affine.load %[[T]][]
func.func @both_arms(%a: memref<8xi1>, %x: i1, %y: i1) {
  %t = memref.alloca() : memref<i1>
  affine.for %i = 0 to 8 {
    %c = affine.load %a[%i] : memref<8xi1>
    scf.if %c {
      affine.store %x, %t[] : memref<i1>
    } else {
      affine.store %y, %t[] : memref<i1>
    }
    scf.if %x {
      %w = affine.load %t[] : memref<i1>
      affine.store %w, %a[%i] : memref<8xi1>
    }
  }
  return
}

// -----

// A view from before the loop is made again on the copy, which keeps the alignment.
// CHECK-LABEL: @view
// CHECK:      affine.for %i
// CHECK-NEXT:   %[[T:.*]] = memref.alloc() {alignment = 64 : i64} : memref<8xindex>
// CHECK-NEXT:   %[[V:.*]] = memref.subview %[[T]][2] [4] [1]
// CHECK-NEXT:   affine.store %i, %[[V]][1]
// CHECK-NEXT:   affine.load %[[T]][3]
func.func @view(%a: memref<8xindex>) {
  %t = memref.alloc() {alignment = 64 : i64} : memref<8xindex>
  %v = memref.subview %t[2] [4] [1] : memref<8xindex> to memref<4xindex, strided<[1], offset: 2>>
  affine.for %i = 0 to 8 {
    affine.store %i, %v[1] : memref<4xindex, strided<[1], offset: 2>>
    %w = affine.load %t[3] : memref<8xindex>
    affine.store %w, %a[%i] : memref<8xindex>
  }
  return
}

// -----

// After a fill or a copy of the whole buffer, any element may be read, also by a function.
// CHECK-LABEL: @filled
// CHECK:      affine.for %i
// CHECK-DAG:    %t_private = memref.alloc(%n)
// CHECK-DAG:    %u_private = memref.alloc(%n)
// CHECK:        linalg.fill ins(%x : f32) outs(%t_private :
// CHECK-NEXT:   "memref.copy"(%t_private, %u_private)
// CHECK:        memref.load %t_private[%k]
// CHECK-NEXT:   func.call @first(%u_private)
func.func @filled(%a: memref<8xindex>, %b: memref<8xf32> {llvm.noalias}, %n: index, %x: f32) {
  %t = memref.alloc(%n) : memref<?xf32>
  %u = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to 8 {
    linalg.fill ins(%x : f32) outs(%t : memref<?xf32>)
    memref.copy %t, %u : memref<?xf32> to memref<?xf32>
    %k = affine.load %a[%i] : memref<8xindex>
    %v = memref.load %t[%k] : memref<?xf32>
    %w = func.call @first(%u) : (memref<?xf32>) -> f32
    affine.store %w, %b[%i] : memref<8xf32>
  }
  return
}
func.func private @first(%m: memref<?xf32>) -> f32 {
  %x = affine.load %m[0] : memref<?xf32>
  return %x : f32
}

// -----

// A promise that two arguments are distinct is enough, and the copy needs no such promise.
// CHECK-LABEL: @distinct
// CHECK:      affine.for %i = 0 to 7 {
// CHECK-NEXT:   %[[T:.*]] = memref.alloc()
// CHECK-NEXT:   affine.store %i, %[[T]][]
// CHECK-NEXT:   affine.store %i, %b[%i]
// CHECK:      affine.store %i_last, %u[]
func.func @distinct(%a: memref<8xindex>, %t: memref<index>) {
  %b, %u = memref.distinct_objects %a, %t : memref<8xindex>, memref<index>
  affine.for %i = 0 to 8 {
    affine.store %i, %u[] : memref<index>
    affine.store %i, %b[%i] : memref<8xindex>
  }
  return
}

// -----

// The terminator of the inner loop reads the buffer, so the copy has to outlive that loop.
// CHECK-LABEL: @read_in_a_terminator
// CHECK:      affine.for %i
// CHECK-NEXT:   %[[T:.*]] = memref.alloc()
// CHECK-NEXT:   scf.parallel
// CHECK:          memref.load %[[T]][]
// CHECK:        memref.dealloc %[[T]]
func.func @read_in_a_terminator() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<index>
  affine.for %i = 0 to 8 {
    %r = scf.parallel (%j) = (%c0) to (%c1) step (%c1) init (%c0) -> index {
      memref.store %i, %t[] : memref<index>
      scf.reduce(%j : index) {
      ^bb0(%x: index, %y: index):
        %w = memref.load %t[] : memref<index>
        scf.reduce.return %w : index
      }
    }
  }
  return
}
