// RUN: xdsl-opt %s --split-input-file -p coalesce | FileCheck %s
// RUN: %if mlir %{ xdsl-opt %s --split-input-file -p coalesce | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// Indices come back by division and remainder, then scale and offset.
// CHECK-LABEL: @constant_bounds
// CHECK-DAG:   %[[ZERO:.*]] = arith.constant 0 : index
// CHECK-DAG:   %[[TOTAL:.*]] = arith.constant 15 : index
// CHECK:       scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    %[[TRIP_I:.*]] = arith.divsi %[[T]], %c3
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[TRIP_I]], %c3
// CHECK-NEXT:    %[[TRIP_J:.*]] = arith.remsi %[[T]], %c3
// CHECK-NEXT:    %[[SCALED:.*]] = arith.muli %[[TRIP_J]], %c3
// CHECK-NEXT:    %[[J:.*]] = arith.addi %[[SCALED]], %c1
// CHECK-NEXT:    "test.op"(%[[I]], %[[J]])
// CHECK-NEXT:  }
func.func @constant_bounds() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c3 to %c8 step %c1 {
    scf.for %j = %c1 to %c8 step %c3 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  func.return
}

// -----

// The total is selected, so two inverted ranges or a poison inner bound give zero.
// Unused indices are not computed.
// CHECK-LABEL: @dynamic_bounds
// CHECK:       %[[OUTER:.*]] = arith.cmpi slt, %c0, %m
// CHECK:       %[[INNER:.*]] = arith.cmpi slt, %c0, %n
// CHECK:       %[[RUNS:.*]] = arith.select %[[OUTER]], %[[INNER]], %{{.*}} : i1
// CHECK:       %[[PRODUCT:.*]] = arith.muli %m, %n
// CHECK:       %[[TOTAL:.*]] = arith.select %[[RUNS]], %[[PRODUCT]], %c0
// CHECK:       scf.for %{{.*}} = %c0 to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    "test.op"()
func.func @dynamic_bounds(%m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      "test.op"() : () -> ()
    }
  }
  func.return
}

// -----

// An inner step may be zero while the outer loop is empty, so it is never divided by as it is.
// CHECK-LABEL: @dynamic_step
// CHECK:       %[[SAFE:.*]] = arith.select %{{.*}}, %step, %c1 : index
// CHECK:       arith.divsi %{{.*}}, %[[SAFE]]
// CHECK:       scf.for
// CHECK-NOT:   scf.for
func.func @dynamic_step(%n: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %step {
      "test.op"() : () -> ()
    }
  }
  func.return
}

// -----

// 100 * 100 trips do not fit i8. The attributes stay on the merged loop.
// CHECK-LABEL: @widened_counter
// CHECK:       %[[TOTAL:.*]] = arith.constant 10000 : i16
// CHECK:       scf.for %{{.*}} to %[[TOTAL]] step %{{.*}} : i16 {
// CHECK:         %[[TRIP:.*]] = arith.trunci %{{.*}} : i16 to i8
// CHECK:         %[[J:.*]] = arith.muli %[[TRIP]], %c2 : i8
// CHECK:         "test.op"(%[[J]])
// CHECK:       } {parallel, unsignedCmp}
func.func @widened_counter() {
  %c0 = arith.constant 0 : i8
  %c2 = arith.constant 2 : i8
  %c200 = arith.constant -56 : i8
  scf.for %i = %c0 to %c200 step %c2 : i8 {
    scf.for %j = %c0 to %c200 step %c2 : i8 {
      "test.op"(%j) : (i8) -> ()
    } {parallel, unsignedCmp}
  } {parallel, unsignedCmp}
  func.return
}

// -----

// A mixed nest counts in its widest type.
// CHECK-LABEL: @mixed_types
// CHECK:       arith.extui %{{.*}} : i32 to i64
// CHECK:       scf.for
// CHECK:         %[[J:.*]] = arith.index_cast %{{.*}} : index to i32
// CHECK:         "test.op"(%{{.*}}, %[[J]])
func.func @mixed_types(%m: index, %n: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %zero to %n step %one : i32 {
      "test.op"(%i, %j) : (index, i32) -> ()
    }
  }
  func.return
}

// -----

// Effect-free ops ahead of the inner loop are hoisted, unless they vary or may trap.
// CHECK-LABEL: @ops_between_loops
// CHECK:       %bound = arith.addi %n, %n
// CHECK:       scf.for
// CHECK-NOT:   scf.for
// CHECK:         %varies = arith.muli %i, %n
// CHECK-NEXT:    %traps = arith.remsi %n, %n
// CHECK-NEXT:    %reads = tensor.extract
func.func @ops_between_loops(%n: index, %t: tensor<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %varies = arith.muli %i, %n : index
    %traps = arith.remsi %n, %n : index
    %reads = tensor.extract %t[%c0] : tensor<?xindex>
    %bound = arith.addi %n, %n : index
    scf.for %j = %c0 to %bound step %c1 {
      "test.op"(%varies, %traps, %reads) : (index, index, index) -> ()
    }
  }
  func.return
}

// -----

// A threaded slot becomes one slot. An invariant slot stands for its init.
// CHECK-LABEL: @slots
// CHECK:       %[[SUM:.*]] = scf.for %{{.*}} iter_args(%[[ACC:.*]] = %x) -> (f32) {
// CHECK-NEXT:    %next = arith.addf %[[ACC]], %y
// CHECK-NEXT:    scf.yield %next : f32
// CHECK:       func.return %[[SUM]], %y
func.func @slots(%n: index, %x: f32, %y: f32) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y) -> (f32, f32) {
    %s:2 = scf.for %j = %c0 to %n step %c1 iter_args(%same = %b, %sum = %a) -> (f32, f32) {
      %next = arith.addf %sum, %same : f32
      scf.yield %same, %next : f32, f32
    }
    scf.yield %s#1, %s#0 : f32, f32
  }
  func.return %r#0, %r#1 : f32, f32
}
