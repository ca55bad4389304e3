// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'hoist-invariants{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// Each op goes as far out as its operands allow, a loop too.
// CHECK-LABEL: @levels
// CHECK-NEXT: %square = arith.mulf
// CHECK-NEXT: %power = affine.for %k
// CHECK:      affine.for %i
// CHECK-NEXT:   %row = arith.index_cast
// CHECK-NEXT:   affine.for %j
// CHECK-NEXT:     "test.op"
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

// A division may trap, so it runs only if the loop does.
// CHECK-LABEL: @guarded
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT: %[[Q:.*]] = scf.if %[[RUNS]] -> (index) {
// CHECK-NEXT:   arith.remui %a, %b
// CHECK:      scf.for
// CHECK-NEXT:   "test.op"(%[[Q]])
// REMARK: @guarded: scf.for #1 (%i): hoisted 1 op, 1 under a guard
func.func @guarded(%a: index, %b: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %q = arith.remui %a, %b : index
    "test.op"(%q) : (index) -> ()
  }
  return
}

// The outer loop shows that the inner one runs.
// CHECK-LABEL: @known_to_run
// CHECK:      affine.for %i
// CHECK-NEXT:   arith.divsi
// CHECK-NEXT:   affine.for %j
func.func @known_to_run(%a: index, %n: index) {
  affine.for %i = 1 to %n {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to %n {
      %q = arith.divsi %a, %i : index
      "test.op"(%q) : (index) -> ()
    }
  }
  return
}

// The first region of a while loop always runs, and the second may not.
// CHECK-LABEL: @while
// CHECK-NEXT: %early = arith.divsi
// CHECK-NEXT: scf.while
// CHECK:        %late = arith.divsi
// REMARK-DAG: @while: scf.while #1 (%x): not hoisted: arith.divsi may trap, and the loop may exit before reaching it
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

// REMARK-DAG: @after_an_assertion: affine.for #1 (%i): not hoisted: arith.divsi may trap, and comes after cf.assert, which may not return
func.func @after_an_assertion(%ok: i1, %a: i32, %b: i32) {
  affine.for %i = 0 to 8 {
    cf.assert %ok, "b is zero"
    %q = arith.divsi %a, %b : i32
  }
  return
}

// REMARK-DAG: @view: affine.for #1 (%i): not hoisted: memref.subview may trap, and an if around it would hide its result
func.func @view(%m: memref<8xf32>, %at: index, %n: index) {
  affine.for %i = 0 to %n {
    %v = memref.subview %m[%at] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1], offset: ?>>
  }
  return
}

// A cast that only forgets a size needs no guard, and a type without a plain zero gets poison.
// CHECK-LABEL: @cast_and_wide_float
// CHECK:       memref.cast
// CHECK:       ub.poison : f80
// CHECK:       affine.for
func.func @cast_and_wide_float(%m: memref<4xf80>, %out: memref<?xf80> {llvm.noalias}, %n: index) {
  affine.for %i = 0 to %n {
    %view = memref.cast %m : memref<4xf80> to memref<?xf80>
    %x = affine.load %view[0] : memref<?xf80>
    affine.store %x, %out[%i] : memref<?xf80>
  }
  return
}
