// RUN: loopxform-opt %s --split-input-file -p 'demote-iter-args{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// The sum is kept in the element that it was going to be stored to.
// REMARK: @stored: affine.for #1 (%k): demoted 1 iter_arg to memory
// CHECK-LABEL: @stored(
// CHECK-NEXT:  affine.store %x, %out[0]
// CHECK-NEXT:  affine.for %k = 0 to 8 {
// CHECK-NEXT:    %[[OLD:.*]] = affine.load %out[0]
// CHECK-NEXT:    %[[NEW:.*]] = arith.addf %[[OLD]], %x
// CHECK-NEXT:    affine.store %[[NEW]], %out[0]
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return
func.func @stored(%out: memref<1xf32>, %x: f32) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  affine.store %sum, %out[0] : memref<1xf32>
  func.return
}

// -----

// An element that later gets another value can be borrowed too. The result is loaded from it.
// CHECK-LABEL: @borrowed(
// CHECK:       affine.for %k = 0 to 8 {
// CHECK:       }
// CHECK-NEXT:  %[[SUM:.*]] = affine.load %out[0]
// CHECK-NEXT:  %[[NEGATED:.*]] = arith.negf %[[SUM]]
// CHECK-NEXT:  affine.store %[[NEGATED]], %out[0]
func.func @borrowed(%out: memref<1xf32>, %x: f32) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  %negated = arith.negf %sum : f32
  affine.store %negated, %out[0] : memref<1xf32>
  func.return
}

// -----

// The first load, the last store and the guard that scalar-replace adds are all removed again.
// CHECK-LABEL: @guarded(
// CHECK-NOT:   scf.if
// CHECK-NOT:   memref.load
// CHECK:       scf.for %k = %lower to %upper step %step {
// CHECK-NEXT:    memref.load %out[]
// CHECK:         memref.store
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return
func.func @guarded(%out: memref<f32>, %x: f32, %lower: index, %upper: index) {
  %step = arith.constant 1 : index
  %runs = arith.cmpi slt, %lower, %upper : index
  scf.if %runs {
    %first = memref.load %out[] : memref<f32>
    %sum = scf.for %k = %lower to %upper step %step iter_args(%s = %first) -> (f32) {
      %t = arith.addf %s, %x : f32
      scf.yield %t : f32
    }
    memref.store %sum, %out[] : memref<f32>
  }
  func.return
}

// -----

// A condition that says more than that the loop runs has to stay.
// CHECK-LABEL: @other_condition(
// CHECK:       scf.if %runs {
// CHECK-NEXT:    scf.for %k = %lower to %upper step %step {
func.func @other_condition(%out: memref<f32>, %x: f32, %lower: index, %upper: index) {
  %step = arith.constant 1 : index
  %runs = arith.cmpi slt, %step, %upper : index
  scf.if %runs {
    %first = memref.load %out[] : memref<f32>
    %sum = scf.for %k = %lower to %upper step %step iter_args(%s = %first) -> (f32) {
      %t = arith.addf %s, %x : f32
      scf.yield %t : f32
    }
    memref.store %sum, %out[] : memref<f32>
  }
  func.return
}

// -----

// The old value of the element is still needed after the loop.
// REMARK: @read_first: affine.for #1 (%k): not demoted: the load from %out may access the element that the store to %out overwrites later
func.func @read_first(%out: memref<1xf32>, %x: f32) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  %old = affine.load %out[0] : memref<1xf32>
  %new = arith.addf %old, %sum : f32
  affine.store %new, %out[0] : memref<1xf32>
  func.return
}

// -----

// The address depends on the result of the loop.
// REMARK: @late_address: affine.for #1 (%k): not demoted: no later store writes a value of the type of %s to an address that is known before the loop
func.func @late_address(%out: memref<?xindex>, %x: index) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (index) {
    %t = arith.addi %s, %k : index
    affine.yield %t : index
  }
  memref.store %x, %out[%sum] : memref<?xindex>
  func.return
}

// -----

// If the assertion fails, the element must still have its old value.
// REMARK: @asserts: affine.for #1 (%k): not demoted: it may not return, and would then leave a partial result in memory
func.func @asserts(%out: memref<1xf32>, %x: f32, %ok: i1) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
    cf.assert %ok, "failed"
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  affine.store %sum, %out[0] : memref<1xf32>
  func.return
}

// -----

// All threads set the same flag, so none of them can keep its sum there.
// REMARK: @flag: affine.for #2 (%k): not demoted: the iterations of loop %i would share the element of the store to %flag
func.func @flag(%flag: memref<1xf32>, %x: f32) {
  affine.parallel (%i) = (0) to (8) {
    %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
      %t = arith.addf %s, %x : f32
      affine.yield %t : f32
    }
    affine.store %x, %flag[0] : memref<1xf32>
  }
  func.return
}

// -----

// An assertion between the loop and the store may keep the store from running.
// REMARK: @asserts_later: affine.for #1 (%k): not demoted: no later store
func.func @asserts_later(%out: memref<1xf32>, %x: f32, %ok: i1) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  cf.assert %ok, "failed"
  affine.store %sum, %out[0] : memref<1xf32>
  func.return
}

// -----

// The loop itself needs the old value of the element.
// REMARK: @read_inside: affine.for #1 (%k): not demoted: the load from %out may access
func.func @read_inside(%out: memref<1xf32>, %x: f32) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
    %old = affine.load %out[0] : memref<1xf32>
    %t = arith.addf %s, %old : f32
    affine.yield %t : f32
  }
  affine.store %sum, %out[0] : memref<1xf32>
  func.return
}

// -----

// The address is loaded after the loop, and that load cannot move before it.
// REMARK: @loaded_address: affine.for #1 (%k): not demoted: no later store
func.func @loaded_address(%out: memref<?xf32> {llvm.noalias}, %at: memref<index>, %x: f32, %n: index) {
  %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> (f32) {
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  memref.store %n, %at[] : memref<index>
  %i = memref.load %at[] : memref<index>
  memref.store %sum, %out[%i] : memref<?xf32>
  func.return
}

// -----

// Another store may have changed the element since the initial value was loaded from it.
// CHECK-LABEL: @overwritten(
// CHECK:       affine.store %first, %out[0]
// CHECK-NEXT:  affine.for
func.func @overwritten(%out: memref<1xf32>, %other: memref<1xf32>, %x: f32) {
  %first = affine.load %out[0] : memref<1xf32>
  affine.store %x, %other[0] : memref<1xf32>
  %sum = affine.for %k = 0 to 8 iter_args(%s = %first) -> (f32) {
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  affine.store %sum, %out[0] : memref<1xf32>
  func.return
}

// -----

// The element holds another value than the initial one. So a store is added, and keeps its guard.
// CHECK-LABEL: @other_value(
// CHECK:       scf.if %runs {
// CHECK-NEXT:    affine.store %x, %out[0]
// CHECK-NEXT:    affine.for
func.func @other_value(%out: memref<1xf32>, %x: f32, %y: f32, %n: index) {
  %zero = arith.constant 0 : index
  %runs = arith.cmpi slt, %zero, %n : index
  affine.store %y, %out[0] : memref<1xf32>
  scf.if %runs {
    %sum = affine.for %k = 0 to %n iter_args(%s = %x) -> (f32) {
      %t = arith.addf %s, %x : f32
      affine.yield %t : f32
    }
    affine.store %sum, %out[0] : memref<1xf32>
  }
  func.return
}

// -----

// The sum borrows the element that changes with %i. No element has the type of the other iter_arg.
// CHECK-LABEL: @choice(
// CHECK:       affine.for %k = 0 to 8 iter_args(%count = %n) -> (index) {
// CHECK-NEXT:    affine.load %each[%i]
func.func @choice(%last: memref<1xf32> {llvm.noalias}, %each: memref<8xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 8 {
    %sum, %total = affine.for %k = 0 to 8 iter_args(%s = %x, %count = %n) -> (f32, index) {
      %t = arith.addf %s, %x : f32
      %next = arith.addi %count, %k : index
      affine.yield %t, %next : f32, index
    }
    affine.store %sum, %last[0] : memref<1xf32>
    affine.store %x, %each[%i] : memref<8xf32>
  }
  func.return
}
