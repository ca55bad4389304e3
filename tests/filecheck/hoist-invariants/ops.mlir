// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'hoist-invariants{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Each op moves as far out as its operands allow, and so does a whole loop.
// CHECK-LABEL: @levels(
// CHECK-NEXT:  %square = arith.mulf %x, %x
// CHECK-NEXT:  %power = affine.for %k = 0 to 3 iter_args(%p = %x) -> (f32) {
// CHECK-NEXT:    %q = arith.mulf %p, %square
// CHECK-NEXT:    affine.yield %q
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    %row = arith.index_cast %i : index to i32
// CHECK-NEXT:    affine.for %j = 0 to 8 {
// CHECK-NEXT:      "test.op"(%power, %row, %j)
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @levels(%x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %square = arith.mulf %x, %x : f32
      %row = arith.index_cast %i : index to i32
      %power = affine.for %k = 0 to 3 iter_args(%p = %x) -> (f32) {
        %q = arith.mulf %p, %square : f32
        affine.yield %q : f32
      }
      "test.op"(%power, %row, %j) : (f32, i32, index) -> ()
    }
  }
  return
}

// -----

// A division may trap, so it is hoisted under a test that the loop has an iteration.
// REMARK: @guarded: scf.for #1 (%i): hoisted 1 op, 1 under a guard
// CHECK-LABEL: @guarded(
// CHECK-NEXT:  %c0 = arith.constant 0 : index
// CHECK-NEXT:  %c1 = arith.constant 1 : index
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT:  %q = scf.if %[[RUNS]] -> (index) {
// CHECK-NEXT:    %[[Q_1:.*]] = arith.remui %a, %b
// CHECK-NEXT:    scf.yield %[[Q_1]]
// CHECK-NEXT:  } else {
// CHECK-NEXT:    scf.yield %[[C0]]
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %i = %c0 to %n step %c1 {
// CHECK-NEXT:    "test.op"(%q)
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @guarded(%a: index, %b: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %q = arith.remui %a, %b : index
    "test.op"(%q) : (index) -> ()
  }
  return
}

// -----

// The outer loop's bounds prove that the inner loop runs, so the division needs no guard.
// CHECK-LABEL: @known_to_run(
// CHECK-NEXT:  affine.for %i = 1 to %n {
// CHECK-NEXT:    %q = arith.divsi %a, %i
// CHECK-NEXT:    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n {
// CHECK-NEXT:      "test.op"(%q)
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @known_to_run(%a: index, %n: index) {
  affine.for %i = 1 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n {
      %q = arith.divsi %a, %i : index
      "test.op"(%q) : (index) -> ()
    }
  }
  return
}

// -----

// The first region of a while loop always runs, but the second may not, so only %early moves.
// REMARK-DAG: @while: scf.while #1 (%x): not hoisted: arith.divsi may trap, and the loop may exit before reaching it
// CHECK-LABEL: @while(
// CHECK-NEXT:  %early = arith.divsi %a, %b
// CHECK-NEXT:  %r = scf.while (%x = %a) : (i32) -> i32 {
// CHECK-NEXT:    %more = arith.cmpi slt, %x, %early
// CHECK-NEXT:    scf.condition(%more) %x
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^bb0(%y: i32):
// CHECK-NEXT:    %late = arith.divsi %b, %a
// CHECK-NEXT:    %next = arith.addi %y, %late : i32
// CHECK-NEXT:    scf.yield %next
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @while(%a: i32, %b: i32) {
  %r = scf.while (%x = %a) : (i32) -> i32 {
    %early = arith.divsi %a, %b : i32
    %more = arith.cmpi slt, %x, %early : i32
    scf.condition(%more) %x : i32
  } do {
  ^bb0(%y: i32):
    %late = arith.divsi %b, %a : i32
    %next = arith.addi %y, %late : i32
    scf.yield %next : i32
  }
  return
}

// -----

// A division does not move before an assertion that may protect it.
// REMARK-DAG: @after_an_assertion: affine.for #1 (%i): not hoisted: arith.divsi may trap, and comes after cf.assert, which may not return
// CHECK-LABEL: @after_an_assertion(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    cf.assert %ok, "b is zero"
// CHECK-NEXT:    %q = arith.divsi %a, %b
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @after_an_assertion(%ok: i1, %a: i32, %b: i32) {
  affine.for %i = 0 to 8 {
    cf.assert %ok, "b is zero"
    %q = arith.divsi %a, %b : i32
  }
  return
}

// -----

// A subview that would need a guard stays, as the guard would hide which buffer it views.
// REMARK-DAG: @view: affine.for #1 (%i): not hoisted: memref.subview may trap, and guarding it with an if would hide its result
// CHECK-LABEL: @view(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    %v = memref.subview %m[%at] [2] [1]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @view(%m: memref<8xf32>, %at: index, %n: index) {
  affine.for %i = 0 to %n {
    %v = memref.subview %m[%at] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1], offset: ?>>
  }
  return
}

// -----

// A cast to a dynamic size needs no guard. The guard of an f80 load yields poison, not zero.
// CHECK-LABEL: @cast_and_wide_float(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %[[C0]], %n
// CHECK-NEXT:  %view = "memref.cast"(%m)
// CHECK-NEXT:  %x = scf.if %[[RUNS]] -> (f80) {
// CHECK-NEXT:    %[[X_1:.*]] = affine.load %view[0]
// CHECK-NEXT:    scf.yield %[[X_1]]
// CHECK-NEXT:  } else {
// CHECK-NEXT:    %[[POISON:.*]] = ub.poison : f80
// CHECK-NEXT:    scf.yield %[[POISON]]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.store %x, %out[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @cast_and_wide_float(%m: memref<4xf80>, %out: memref<?xf80> {llvm.noalias}, %n: index) {
  affine.for %i = 0 to %n {
    %view = memref.cast %m : memref<4xf80> to memref<?xf80>
    %x = affine.load %view[0] : memref<?xf80>
    affine.store %x, %out[%i] : memref<?xf80>
  }
  return
}
