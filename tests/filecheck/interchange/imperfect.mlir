// RUN: loopxform-opt %s --split-input-file -p 'interchange{loop=1 imperfect=true noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// The first statement of each row gets a loop of its own, and the last runs on the diagonal.
// REMARK: @solve: affine.for #1 (%i): interchanged
// CHECK-LABEL: @solve(
// CHECK-NEXT:  affine.for %i_before = 0 to %n {
// CHECK-NEXT:    affine.store %x, %v[%i_before]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    %d = affine.load %v[%j]
// CHECK:         affine.for %i = {{.*}}d0 + 1{{.*}}(%j) to %n {
// CHECK-NEXT:      %a = affine.load %v[%j]
func.func @solve(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %v[%i] : memref<?xf32>
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %v[%j] : memref<?xf32>
      %b = affine.load %v[%i] : memref<?xf32>
      %c = arith.subf %b, %a : f32
      affine.store %c, %v[%i] : memref<?xf32>
    }
    %d = affine.load %v[%i] : memref<?xf32>
    %e = arith.mulf %d, %d : f32
    affine.store %e, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// Rows that start after the diagonal run their first statement after the previous column.
// CHECK-LABEL: @from_the_diagonal(
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    affine.for %i = 0 to {{.*}}(%j) {
// CHECK:         }
// CHECK-NEXT:    affine.store %x, %v[%j]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @from_the_diagonal(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %v[%i] : memref<?xf32>
    affine.for %j = affine_map<(d0) -> (d0 + 1)>(%i) to %n {
      %a = affine.load %v[%i] : memref<?xf32>
      affine.store %a, %v[%j] : memref<?xf32>
    }
  }
  return
}

// -----

// Columns that end before the diagonal starts are whole.
// CHECK-LABEL: @trapezoid(
// CHECK-NEXT:  affine.for %j_full = 0 to 4 {
// CHECK-NEXT:    affine.for %i = 4 to %n {
// CHECK:       affine.for %j = 4 to %n {
func.func @trapezoid(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 4 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// Empty rows still run their statements.
// CHECK-LABEL: @empty_rows(
// CHECK-NEXT:  affine.for %i_empty = 0 to min {{.*}} {
// CHECK-NEXT:    affine.store %x, %v[%i_empty]
// CHECK:       affine.for %j = 4 to %n {
func.func @empty_rows(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 4 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The inner bound may be poison if the outer loop is empty, so the new nest is guarded.
// CHECK-LABEL: @poison(
// CHECK:       scf.if
// CHECK-NEXT:    affine.for %j = 0 to %k {
// CHECK:         affine.for %i_after = 0 to %n {
func.func @poison(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32, %k: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %k {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The first statement needs the previous row, and commutes with its own row, so it waits.
// REMARK: @waits: affine.for #1 (%i): interchanged
// CHECK-LABEL: @waits(
// CHECK-NEXT:  affine.for %j = 1 to %n {
// CHECK-NEXT:    %p = affine.load %v[%j + -1]
// CHECK:         affine.for %i =
// CHECK:           %c = arith.addi %b, %a : i32
func.func @waits(%v: memref<?xi32>, %n: index) {
  affine.for %i = 1 to %n {
    %p = affine.load %v[%i - 1] : memref<?xi32>
    %q = affine.load %v[%i] : memref<?xi32>
    %r = arith.addi %q, %p : i32
    affine.store %r, %v[%i] : memref<?xi32>
    affine.for %j = 1 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %v[%j] : memref<?xi32>
      %b = affine.load %v[%i] : memref<?xi32>
      %c = arith.addi %b, %a overflow<nsw> : i32
      affine.store %c, %v[%i] : memref<?xi32>
    }
  }
  return
}

// -----

// An iter_arg is kept in an array.
// REMARK: @accumulator: affine.for #1 (%i): interchanged, with 1 temporary array
// CHECK-LABEL: @accumulator(
// CHECK-NEXT:  %[[ROWS:.*]] = memref.alloc() : memref<8xf32>
// CHECK:         memref.store %x, %[[ROWS]]
// CHECK:       affine.for %j = 0 to 8 {
// CHECK-NEXT:    affine.for %i = 2 to 10 {
// CHECK:           memref.load %[[ROWS]]
// CHECK:           memref.store %t, %[[ROWS]]
// CHECK:       affine.for %i_after = 2 to 10 {
// CHECK:       memref.dealloc %[[ROWS]]
func.func @accumulator(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 2 to 10 {
    %sum = affine.for %j = 0 to 8 iter_args(%s = %x) -> (f32) {
      %a = affine.load %m[%j, %i] : memref<?x?xf32>
      %t = arith.addf %s, %a : f32
      affine.yield %t : f32
    }
    affine.store %sum, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// A row reads what the previous row stores at its end, which is too late for the first column.
// REMARK: @dependence: affine.for #1 (%i): not interchanged: the store to %v
func.func @dependence(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 1 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %a = affine.load %v[%i - 1] : memref<?xf32>
      affine.store %a, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The diagonal must have a slope of 1.
// REMARK: @slope: affine.for #1 (%i): not interchanged: only one bound of loop %j may depend on the outer index
func.func @slope(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 * 2)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The bound divides the outer index.
// REMARK: @not_linear: affine.for #1 (%i): not interchanged: the bounds of loop %j are not linear in the outer index
func.func @not_linear(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 floordiv 2)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The inner loop skips columns.
// REMARK: @inner_step: affine.for #1 (%i): not interchanged: loop %j must be signed and have a step of 1
func.func @inner_step(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) step 2 {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The outer loop skips rows.
// REMARK: @outer_step: affine.for #1 (%i): not interchanged: loop %i must be signed, have a step of 1
func.func @outer_step(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n step 2 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The rows end on the diagonal at `%k - 2`, which may overflow.
// REMARK: @overflow: affine.for #1 (%i): not interchanged: the new bounds may overflow
func.func @overflow(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32, %k: index) {
  affine.for %i = 0 to %n {
    affine.for %j = %k to affine_map<(d0) -> (d0 + 2)>(%i) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The loops are of different kinds.
// REMARK: @mixed: affine.for #1 (%i): not interchanged: the nest is imperfect, and its loops are of two kinds, affine.for and scf.for
func.func @mixed(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to %n {
    scf.for %j = %c0 to %i step %c1 {
      memref.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The inner loop is parallel.
// REMARK: @parallel: affine.for #1 (%i): not interchanged: the nest is imperfect, and loop %j is parallel
func.func @parallel(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.parallel (%j) = (0) to (8) {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
    affine.store %x, %v[%i] : memref<?xf32>
  }
  return
}

// -----

// The outer loop carries a value.
// REMARK: @outer_iter_arg: affine.for #1 (%i): not interchanged: the nest is imperfect, and loop %i has iter_args
func.func @outer_iter_arg(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  %last = affine.for %i = 0 to %n iter_args(%s = %x) -> (f32) {
    affine.for %j = 0 to 8 {
      affine.store %s, %m[%i, %j] : memref<?x?xf32>
    }
    %t = affine.load %v[%i] : memref<?xf32>
    affine.yield %t : f32
  }
  return
}

// -----

// A memref cannot be kept in an array.
// REMARK: @buffer: affine.for #1 (%i): not interchanged: %t would need a temporary array, but has the type memref<f32>
func.func @buffer(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    %t = memref.alloca() : memref<f32>
    affine.for %j = 0 to 8 {
      affine.store %x, %t[] : memref<f32>
    }
  }
  return
}

// -----

// The array would have no affine subscript.
// REMARK: @max: affine.for #1 (%i): not interchanged: %a would need a temporary array, but the lower bound of loop %i is a max
func.func @max(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = max affine_map<()[s0] -> (s0, 0)>()[%n] to 64 {
    %a = affine.load %v[%i] : memref<?xf32>
    affine.for %j = 0 to 8 {
      affine.store %a, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
