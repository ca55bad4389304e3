// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'while-to-for{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// While loops that are not converted. The second RUN line checks that the IR is unchanged.

// A step of 3 may take the counter past the largest i32.
// CHECK:       @may_wrap: {{.*}} not raised: %i may wrap around; overflow=undefined assumes that it does not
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

// -----

// If %ub is the largest i32, this loop never ends.
// CHECK:       @inclusive: {{.*}} not raised: %i may wrap around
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

// -----

// An scf.for needs a positive step.
// CHECK:       @any_step: {{.*}} not raised: the step of %i may not be positive; positive-step=true assumes that it is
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

// -----

// The counter goes down, although it is compared with an upper bound.
// CHECK:       @away: {{.*}} not raised: %i does not step towards its bound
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

// -----

// With `ne`, the loop also runs if %lb is above %ub.
// CHECK:       @unequal: {{.*}} not raised: its condition compares %i using ne, which is not supported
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

// -----

// The bound is loaded again in each iteration.
// CHECK:       @moving_bound: {{.*}} not raised: the bound or the step of %i may change between iterations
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

// -----

// The op before the comparison may end the program before a poison bound is used.
// CHECK:       @exits_first: {{.*}} not raised: test.external may not return, so the bounds cannot be used before it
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

// -----

// The address of the stack allocation is stored, so it may be used after the iteration.
// CHECK:       @stack: {{.*}} not raised: a memref.alloca may be used after an scf.for would have freed it
func.func @stack(%lb: index, %ub: index, %m: memref<memref<i8>>) -> index {
  %step = arith.constant 1 : index
  %r = scf.while (%i = %lb) : (index) -> index {
    %buffer = memref.alloca() : memref<i8>
    memref.store %buffer, %m[] : memref<memref<i8>>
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
