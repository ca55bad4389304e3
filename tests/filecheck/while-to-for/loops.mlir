// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'while-to-for{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// With a step of 1, the counter ends at the upper bound, or at the lower bound if the loop is
// empty.
// CHECK-LABEL: func.func @by_one(
// CHECK:       scf.for %[[I:.*]] = %lb to %ub step %step : i32 {
// CHECK-NEXT:    "test.op"(%[[I]])
// CHECK-NEXT:  }
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK-NEXT:  %[[LAST:.*]] = arith.select %[[RUNS]], %ub, %lb
// CHECK-NEXT:  return %[[LAST]]
// REMARK:      @by_one: scf.while #1 (%i): raised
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

// -----

// `nsw` rules out overflow. The counter ends at the first value that is not below the bound.
// CHECK-LABEL: func.func @no_wrap(
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : i32
// CHECK:       scf.for %[[I:.*]] = %lb to %ub step %step : i32 {
// CHECK-NEXT:    "test.op"(%[[I]])
// CHECK-NEXT:  }
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %ub, %lb
// CHECK-NEXT:  %[[SHORTER:.*]] = arith.subi %[[SPAN]], %[[ONE]]
// CHECK-NEXT:  %[[QUOTIENT:.*]] = arith.divui %[[SHORTER]], %step
// CHECK-NEXT:  %[[COUNT:.*]] = arith.addi %[[QUOTIENT]], %[[ONE]]
// CHECK-NEXT:  %[[DISTANCE:.*]] = arith.muli %[[COUNT]], %step
// CHECK-NEXT:  %[[END:.*]] = arith.addi %lb, %[[DISTANCE]]
// CHECK-NEXT:  %[[LAST:.*]] = arith.select %[[RUNS]], %[[END]], %lb
// CHECK-NEXT:  return %[[LAST]]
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

// -----

// A `ult` comparison gives a loop with unsignedCmp.
// CHECK-LABEL: func.func @unsigned(
// CHECK:       scf.for %[[I:.*]] = %lb to %ub step %step : i8 {
// CHECK-NEXT:    "test.op"(%[[I]])
// CHECK-NEXT:  } {unsignedCmp}
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi ult, %lb, %ub
// CHECK-NEXT:  arith.select %[[RUNS]], %ub, %lb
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

// -----

// If the counter counts down, the new loop counts up over its complement, -1 - %i.
// CHECK-LABEL: func.func @down(
// CHECK-DAG:   %[[MINUS_ONE:[0-9]+]] = arith.constant -1 : i32
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : i32
// CHECK:       %[[MINUS_LB:.*]] = arith.muli %lb, %[[MINUS_ONE]]
// CHECK-NEXT:  %[[FROM:.*]] = arith.addi %[[MINUS_LB]], %[[MINUS_ONE]]
// CHECK-NEXT:  %[[MINUS_UB:.*]] = arith.muli %ub, %[[MINUS_ONE]]
// CHECK-NEXT:  %[[TO:.*]] = arith.addi %[[MINUS_UB]], %[[MINUS_ONE]]
// CHECK-NEXT:  scf.for %i_flipped = %[[FROM]] to %[[TO]] step %[[ONE]] : i32 {
// CHECK-NEXT:    %[[I:.*]] = arith.subi %[[MINUS_ONE]], %i_flipped
// CHECK-NEXT:    "test.op"(%[[I]])
// CHECK-NEXT:  }
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %[[FROM]], %[[TO]]
// CHECK-NEXT:  %[[END:.*]] = arith.select %[[RUNS]], %[[TO]], %[[FROM]]
// CHECK-NEXT:  %[[LAST:.*]] = arith.subi %[[MINUS_ONE]], %[[END]]
// CHECK-NEXT:  return %[[LAST]]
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

// -----

// With `sle` and `nsw`, %n cannot be the largest i32, unless an op may end the program first.
// CHECK-LABEL: func.func @inclusive_bound(
// CHECK:       %[[END:.*]] = arith.addi %n,
// CHECK-NEXT:  scf.for %i = %one to %[[END]] step %one : i32 {
// CHECK-NEXT:  }
// CHECK:       scf.while (%j = %one)
// CHECK-NEXT:    arith.cmpi sle, %j, %n
// REMARK:      @inclusive_bound: scf.while #1 (%i): raised
// REMARK:      @inclusive_bound: scf.while #2 (%j): not raised: %j may wrap around
func.func @inclusive_bound(%n: i32, %ok: i1) {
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
