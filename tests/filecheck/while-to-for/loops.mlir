// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'while-to-for{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// After an empty loop, the counter is still the lower bound.
// CHECK-LABEL: @by_one
// CHECK:      scf.for %i = %lb to %ub step %step : i32 {
// CHECK-NEXT:   "test.op"(%i)
// CHECK-NEXT: }
// CHECK-NEXT: %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK-NEXT: %r = arith.select %[[RUNS]], %ub, %lb
// REMARK: @by_one: scf.while #1 (%i): raised
func.func @by_one(%lb: i32, %ub: i32) -> i32 {
  %step = arith.constant 1 : i32
  %r = scf.while (%i = %lb) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %ub : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%j: i32):
    "test.op"(%j) : (i32) -> ()
    %next = arith.addi %j, %step : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// The counter ends past the bound.
// CHECK-LABEL: @no_wrap
// CHECK: scf.for %i = %lb to %ub step %step : i32
// CHECK: arith.divui
func.func @no_wrap(%lb: i32, %ub: i32) -> i32 {
  %step = arith.constant 3 : i32
  %r = scf.while (%i = %lb) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %ub : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%j: i32):
    "test.op"(%j) : (i32) -> ()
    %next = arith.addi %j, %step overflow<nsw> : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: @unsigned
// CHECK: unsigned
func.func @unsigned(%lb: i8, %ub: i8) -> i8 {
  %step = arith.constant 1 : i8
  %r = scf.while (%i = %lb) : (i8) -> i8 {
    %more = arith.cmpi ult, %i, %ub : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%j: i8):
    "test.op"(%j) : (i8) -> ()
    %next = arith.addi %j, %step : i8
    scf.yield %next : i8
  }
  return %r : i8
}

// The complement of a counter that goes down goes up, and cannot overflow.
// CHECK-LABEL: @down
// CHECK:      scf.for %i_flipped
// CHECK-NEXT:   %[[I:.*]] = arith.subi %{{.*}}, %i_flipped
func.func @down(%lb: i32, %ub: i32) -> i32 {
  %step = arith.constant -1 : i32
  %r = scf.while (%i = %lb) : (i32) -> i32 {
    %more = arith.cmpi sgt, %i, %ub : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%j: i32):
    "test.op"(%j) : (i32) -> ()
    %next = arith.addi %j, %step : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// REMARK: @may_wrap: {{.*}} not raised: %i may wrap around; see overflow=undefined
func.func @may_wrap(%lb: i32, %ub: i32) -> i32 {
  %step = arith.constant 3 : i32
  %r = scf.while (%i = %lb) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %ub : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%j: i32):
    "test.op"(%j) : (i32) -> ()
    %next = arith.addi %j, %step : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// With the largest %ub, this loop never ends.
// REMARK: @inclusive: {{.*}} not raised: %i may wrap around
func.func @inclusive(%lb: i32, %ub: i32) -> i32 {
  %step = arith.constant 1 : i32
  %r = scf.while (%i = %lb) : (i32) -> i32 {
    %more = arith.cmpi sle, %i, %ub : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%j: i32):
    "test.op"(%j) : (i32) -> ()
    %next = arith.addi %j, %step : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// REMARK: @any_step: {{.*}} not raised: the step of %i may not be positive; see positive-step=true
func.func @any_step(%lb: index, %ub: index, %step: index) -> index {
  %r = scf.while (%i = %lb) : (index) -> index {
    %more = arith.cmpi slt, %i, %ub : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%j: index):
    "test.op"(%j) : (index) -> ()
    %next = arith.addi %j, %step : index
    scf.yield %next : index
  }
  return %r : index
}

// REMARK: @away: {{.*}} not raised: %i does not step towards its bound
func.func @away(%lb: index, %ub: index) -> index {
  %step = arith.constant -1 : index
  %r = scf.while (%i = %lb) : (index) -> index {
    %more = arith.cmpi slt, %i, %ub : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%j: index):
    "test.op"(%j) : (index) -> ()
    %next = arith.addi %j, %step : index
    scf.yield %next : index
  }
  return %r : index
}

// REMARK: @unequal: {{.*}} not raised: it tests %i with ne
func.func @unequal(%lb: index, %ub: index) -> index {
  %step = arith.constant 1 : index
  %r = scf.while (%i = %lb) : (index) -> index {
    %more = arith.cmpi ne, %i, %ub : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%j: index):
    "test.op"(%j) : (index) -> ()
    %next = arith.addi %j, %step : index
    scf.yield %next : index
  }
  return %r : index
}

// REMARK: @moving_bound: {{.*}} not raised: the bound or the step of %i may change from trip to trip
func.func @moving_bound(%lb: index, %ub: index, %m: memref<index>) -> index {
  %step = arith.constant 1 : index
  %r = scf.while (%i = %lb) : (index) -> index {
    %end = memref.load %m[] : memref<index>
    %more = arith.cmpi slt, %i, %end : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%j: index):
    "test.op"(%j) : (index) -> ()
    %next = arith.addi %j, %step : index
    scf.yield %next : index
  }
  return %r : index
}

// REMARK: @exits_first: {{.*}} not raised: test.external may not return, and the test comes after it
func.func @exits_first(%lb: index, %ub: index) -> index {
  %step = arith.constant 1 : index
  %r = scf.while (%i = %lb) : (index) -> index {
    "test.external"() : () -> ()
    %more = arith.cmpi slt, %i, %ub : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%j: index):
    "test.op"(%j) : (index) -> ()
    %next = arith.addi %j, %step : index
    scf.yield %next : index
  }
  return %r : index
}

// REMARK: @stack: {{.*}} not raised: scf.for frees a memref.alloca that may be used later
func.func @stack(%lb: index, %ub: index, %m: memref<memref<i8>>) -> index {
  %step = arith.constant 1 : index
  %r = scf.while (%i = %lb) : (index) -> index {
    %cell = memref.alloca() : memref<i8>
    memref.store %cell, %m[] : memref<memref<i8>>
    %more = arith.cmpi slt, %i, %ub : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%j: index):
    "test.op"(%j) : (index) -> ()
    %next = arith.addi %j, %step : index
    scf.yield %next : index
  }
  return %r : index
}

// With nsw, `%n` cannot be the largest value, unless an op may end the loop first.
// REMARK: @up_to: scf.while #1 (%i): raised
// REMARK: @up_to: scf.while #2 (%j): not raised: %j may wrap around
func.func @up_to(%n: i32, %ok: i1) {
  %one = arith.constant 1 : i32
  %r = scf.while (%i = %one) : (i32) -> i32 {
    %more = arith.cmpi sle, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%old: i32):
    %next = arith.addi %old, %one overflow<nsw> : i32
    scf.yield %next : i32
  }
  %s = scf.while (%j = %one) : (i32) -> i32 {
    %more = arith.cmpi sle, %j, %n : i32
    scf.condition(%more) %j : i32
  } do {
  ^bb0(%old: i32):
    cf.assert %ok, "stop"
    %next = arith.addi %old, %one overflow<nsw> : i32
    scf.yield %next : i32
  }
  return
}
