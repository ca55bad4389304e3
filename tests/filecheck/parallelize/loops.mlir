// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'parallelize{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Only the inner loop carries no dependence, so only it becomes parallel.
// REMARK: @columns: affine.for #1 (%i): not parallelized: the store to %m {{.*}} at distance (1, -1)
// REMARK: @columns: affine.for #2 (%j): parallelized
// CHECK-LABEL: @columns(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    "affine.parallel"(%n) {{.*}}steps = [1 : i64]{{.*}}lowerBoundsMap = affine_map<() -> (0)>{{.*}}upperBoundsMap = affine_map<()[s0] -> (s0)>
// CHECK-NEXT:    ^bb0(%j: index):
// CHECK-NEXT:      %x = affine.load %m[%i + -1, %j + 1]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:      affine.yield
// CHECK-NEXT:    })
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @columns(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// A reassociable sum becomes a reduction of both loops, and the inner one starts from -0.0.
// CHECK-LABEL: @sum(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[C8:.*]] = arith.constant 8 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %a = arith.constant -0.000000e+00 : f32
// CHECK-NEXT:  %r = "scf.parallel"(%[[C0]], %[[C8]], %[[C1]], %init)
// CHECK-NEXT:  ^bb0(%i: index):
// CHECK-NEXT:    %[[INNER_LB:.*]] = arith.constant 0 : index
// CHECK-NEXT:    %[[INNER_UB:.*]] = arith.constant 8 : index
// CHECK-NEXT:    %[[INNER_STEP:.*]] = arith.constant 1 : index
// CHECK-NEXT:    %s = "scf.parallel"(%[[INNER_LB]], %[[INNER_UB]], %[[INNER_STEP]], %a)
// CHECK-NEXT:    ^bb0(%j: index):
// CHECK-NEXT:      scf.reduce(%x : f32) {
// CHECK-NEXT:      ^bb0(%[[LHS:.*]]: f32, %[[RHS:.*]]: f32):
// CHECK-NEXT:        %[[SUM:.*]] = arith.addf %[[LHS]], %[[RHS]] fastmath<reassoc>
// CHECK-NEXT:        scf.reduce.return %[[SUM]]
// CHECK-NEXT:      }
// CHECK-NEXT:    })
// CHECK-NEXT:    scf.reduce(%s : f32) {
// CHECK-NEXT:    ^bb0(%[[OUTER_LHS:.*]]: f32, %[[OUTER_RHS:.*]]: f32):
// CHECK-NEXT:      %[[OUTER_SUM:.*]] = arith.addf %[[OUTER_LHS]], %[[OUTER_RHS]] fastmath<reassoc>
// CHECK-NEXT:      scf.reduce.return %[[OUTER_SUM]]
// CHECK-NEXT:    }
// CHECK-NEXT:  })
// CHECK-NEXT:  return %r
func.func @sum(%init: f32, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
      %c = arith.addf %b, %x fastmath<reassoc> : f32
      affine.yield %c : f32
    }
    affine.yield %s : f32
  }
  return %r : f32
}

// -----

// An i32 loop counts in index and casts back. An alloca in the body is not shared.
// CHECK-LABEL: @narrow(
// CHECK-NEXT:  %c0 = arith.constant 0 : i32
// CHECK-NEXT:  %c1 = arith.constant 1 : i32
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[UB:.*]] = arith.index_cast %ub : i32 to index
// CHECK-NEXT:  "scf.parallel"(%[[C0]], %[[UB]], %[[C1]])
// CHECK-NEXT:  ^bb0(%i: index):
// CHECK-NEXT:    %[[NARROW_I:.*]] = arith.index_cast %i : index to i32
// CHECK-NEXT:    %element = memref.alloca()
// CHECK-NEXT:    memref.store %[[NARROW_I]], %element[]
// CHECK-NEXT:    scf.reduce
// CHECK-NEXT:  })
// CHECK-NEXT:  return
func.func @narrow(%ub: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %ub step %c1 : i32 {
    %element = memref.alloca() : memref<i32>
    memref.store %i, %element[] : memref<i32>
  }
  return
}

// -----

// A floating-point sum without fastmath<reassoc> must keep its order.
// REMARK: @float_sum: {{.*}} not parallelized: %a is a reduction by arith.addf without fastmath<reassoc>
// CHECK-LABEL: @float_sum(
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
// CHECK-NEXT:    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
// CHECK-NEXT:      %c = arith.addf %b, %x
// CHECK-NEXT:      affine.yield %c
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %s
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
func.func @float_sum(%init: f32, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
      %c = arith.addf %b, %x : f32
      affine.yield %c : f32
    }
    affine.yield %s : f32
  }
  return %r : f32
}

// -----

// An unsigned 64-bit induction variable may not fit a signed index.
// REMARK: @unsigned: {{.*}} not parallelized: its induction variable may not fit the signed index of a parallel loop
// CHECK-LABEL: @unsigned(
// CHECK-NEXT:  scf.for %i = %lb to %ub step %step {
// CHECK-NEXT:  } {unsignedCmp}
// CHECK-NEXT:  return
func.func @unsigned(%lb: index, %ub: index, %step: index) {
  scf.for unsigned %i = %lb to %ub step %step {}
  return
}

// -----

// memref.distinct_objects holds within one iteration, but not between two iterations.
// REMARK: @distinct_per_iteration: scf.for #1 (%i): not parallelized: the store to %next
// CHECK-LABEL: @distinct_per_iteration(
// CHECK:       scf.for %i = %c0 to %c4 step %c1 {
// CHECK-NEXT:    %below = arith.addi %i, %c1 : index
// CHECK-NEXT:    %p = memref.subview %m[%i, 0] [1, 4] [1, 1]
// CHECK-NEXT:    %q = memref.subview %m[%below, 0] [1, 4] [1, 1]
// CHECK-NEXT:    %this, %next = "memref.distinct_objects"(%p, %q)
// CHECK-NEXT:    %x = memref.load %this[%c0]
// CHECK-NEXT:    memref.store %x, %next[%c0]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @distinct_per_iteration(%m: memref<5x4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %below = arith.addi %i, %c1 : index
    %p = memref.subview %m[%i, 0] [1, 4] [1, 1] : memref<5x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    %q = memref.subview %m[%below, 0] [1, 4] [1, 1] : memref<5x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    %this, %next = "memref.distinct_objects"(%p, %q) : (memref<4xi32, strided<[1], offset: ?>>, memref<4xi32, strided<[1], offset: ?>>) -> (memref<4xi32, strided<[1], offset: ?>>, memref<4xi32, strided<[1], offset: ?>>)
    %x = memref.load %this[%c0] : memref<4xi32, strided<[1], offset: ?>>
    memref.store %x, %next[%c0] : memref<4xi32, strided<[1], offset: ?>>
  }
  return
}

// -----

// This float type has no infinity, so a maximum has no identity value to start from.
// REMARK: @no_identity: {{.*}} not parallelized: %a is carried from one iteration to the next, and is not a reduction
// CHECK-LABEL: @no_identity(
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f8E4M3FN) {
// CHECK-NEXT:    %b = "arith.maximumf"(%a, %x) <{fastmath = #arith.fastmath<reassoc>}>
// CHECK-NEXT:    affine.yield %b
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
func.func @no_identity(%init: f8E4M3FN, %x: f8E4M3FN) -> f8E4M3FN {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f8E4M3FN) {
    %b = "arith.maximumf"(%a, %x) <{fastmath = #arith.fastmath<reassoc>}> : (f8E4M3FN, f8E4M3FN) -> f8E4M3FN
    affine.yield %b : f8E4M3FN
  }
  return %r : f8E4M3FN
}

// -----

// A multiple of a 64-bit induction variable is assumed not to wrap, but one of an i32 may.
// REMARK: @strided: scf.for #1 (%i): parallelized
// REMARK: @strided: scf.for #2 (%j): not parallelized: {{.*}} a subscript is not affine, may overflow, or is too complex
// CHECK-LABEL: @strided(
// CHECK:       "scf.parallel"(%c0, %n, %c1)
// CHECK-NEXT:  ^bb0(%i: index):
// CHECK-NEXT:    %element = arith.muli %i, %c3
// CHECK-NEXT:    memref.store %x, %m[%element]
// CHECK-NEXT:    scf.reduce
// CHECK-NEXT:  })
// CHECK:       scf.for %j = %one to %narrow step %one : i32 {
// CHECK-NEXT:    %product = arith.muli %j, %four
// CHECK-NEXT:    %[[ELEMENT_1:.*]] = arith.index_cast %product : i32 to index
// CHECK-NEXT:    memref.store %x, %m[%[[ELEMENT_1]]]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @strided(%m: memref<?xf32>, %n: index, %narrow: i32, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %element = arith.muli %i, %c3 : index
    memref.store %x, %m[%element] : memref<?xf32>
  }
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  scf.for %j = %one to %narrow step %one : i32 {
    %product = arith.muli %j, %four : i32
    %element = arith.index_cast %product : i32 to index
    memref.store %x, %m[%element] : memref<?xf32>
  }
  return
}

// -----

// Each iteration of a conditional sum contributes either its term or the identity.
// REMARK: @conditional_sum: affine.for #1 (%i): parallelized
// CHECK-LABEL: @conditional_sum(
// CHECK-NEXT:  %[[IDENTITY:.*]] = arith.constant 0 : i32
// CHECK:       "scf.parallel"(%{{.*}}, %n, %{{.*}}, %x)
// CHECK-NEXT:  ^bb0(%i: index):
// CHECK-NEXT:    %v = memref.load %a[%i]
// CHECK-NEXT:    %c = arith.cmpi sgt, %v, %x
// CHECK-NEXT:    %u = scf.if %c -> (i32) {
// CHECK-NEXT:      %t = arith.subi %[[IDENTITY]], %v
// CHECK-NEXT:      scf.yield %t
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[IDENTITY]]
// CHECK-NEXT:    }
// CHECK-NEXT:    scf.reduce(%u : i32) {
// CHECK-NEXT:    ^bb0(%[[A:.*]]: i32, %[[B:.*]]: i32):
// CHECK-NEXT:      arith.addi %[[A]], %[[B]]
func.func @conditional_sum(%a: memref<?xi32>, %n: index, %x: i32) -> i32 {
  %r = affine.for %i = 0 to %n iter_args(%s = %x) -> i32 {
    %v = affine.load %a[%i] : memref<?xi32>
    %c = arith.cmpi sgt, %v, %x : i32
    %u = scf.if %c -> i32 {
      %t = arith.subi %s, %v : i32
      scf.yield %t : i32
    } else {
      scf.yield %s : i32
    }
    affine.yield %u : i32
  }
  return %r : i32
}

// -----

// The analysis reads a floor division in the form that our passes emit for a dividend of any sign.
// REMARK: @floor_division: scf.for #1 (%i): parallelized
func.func @floor_division(%m: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %from = arith.constant -16 : index
  %to = arith.constant 16 : index
  scf.for %i = %from to %to step %c4 {
    %rest = arith.remsi %i, %c4 : index
    %is_negative = arith.cmpi slt, %rest, %c0 : index
    %quotient = arith.divsi %i, %c4 : index
    %less = arith.subi %quotient, %c1 : index
    %floor = arith.select %is_negative, %less, %quotient : index
    %k = arith.addi %floor, %c4 : index
    memref.store %x, %m[%k] : memref<?xf32>
  }
  func.return
}
