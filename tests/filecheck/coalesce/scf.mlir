// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{verify-each=true}' >%t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// Each old index is computed by division or remainder, then scaled by its step and shifted.
// CHECK-LABEL: func.func @constant_bounds(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[TOTAL:[0-9]+]] = arith.constant 15 : index
// CHECK:       scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    %[[ROW:.*]] = arith.divsi %[[T]], %c3
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[ROW]], %c3
// CHECK-NEXT:    %[[COLUMN:.*]] = arith.remsi %[[T]], %c3
// CHECK-NEXT:    %[[SCALED:.*]] = arith.muli %[[COLUMN]], %c3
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

// The trip count is 0 unless both loops run, even if both bounds are negative or %n is poison.
// The indices are unused, so they are not computed.
// CHECK-LABEL: func.func @dynamic_bounds(
// CHECK-DAG:   %[[FALSE:[0-9]+]] = arith.constant false
// CHECK:       %[[OUTER:.*]] = arith.cmpi slt, %c0, %m
// CHECK-NEXT:  %[[INNER:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT:  %[[RUNS:.*]] = arith.select %[[OUTER]], %[[INNER]], %[[FALSE]]
// CHECK-NEXT:  %[[PRODUCT:.*]] = arith.muli %m, %n
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %[[RUNS]], %[[PRODUCT]], %c0
// CHECK-NEXT:  scf.for %{{.*}} = %c0 to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    "test.op"()
// CHECK-NEXT:  }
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

// The inner step may be 0 if the nest is empty, so the trip count divides by 1 in that case.
// CHECK-LABEL: func.func @dynamic_step(
// CHECK:       %[[RUNS:.*]] = arith.select {{.*}} : i1
// CHECK-NEXT:  %[[DIVISOR:.*]] = arith.select %[[RUNS]], %step, %c1
// CHECK-NEXT:  %[[LAST:.*]] = arith.subi %n, %c1
// CHECK-NEXT:  %[[QUOTIENT:.*]] = arith.divsi %[[LAST]], %[[DIVISOR]]
// CHECK-NEXT:  %[[COLUMNS:.*]] = arith.addi %[[QUOTIENT]], %c1
// CHECK-NEXT:  %[[PRODUCT:.*]] = arith.muli %n, %[[COLUMNS]]
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %[[RUNS]], %[[PRODUCT]], %c0
// CHECK-NEXT:  scf.for %{{.*}} = %c0 to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    "test.op"()
// CHECK-NEXT:  }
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

// 100 * 100 iterations do not fit i8, so the merged loop counts in i16. It keeps the attributes.
// CHECK-LABEL: func.func @widened_counter(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : i16
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : i16
// CHECK-DAG:   %[[COLUMNS:[0-9]+]] = arith.constant 100 : i16
// CHECK-DAG:   %[[TOTAL:[0-9]+]] = arith.constant 10000 : i16
// CHECK:       scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %[[ONE]] : i16 {
// CHECK-NEXT:    %[[WIDE:.*]] = arith.remsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    %[[COLUMN:.*]] = arith.trunci %[[WIDE]] : i16 to i8
// CHECK-NEXT:    %[[J:.*]] = arith.muli %[[COLUMN]], %c2 : i8
// CHECK-NEXT:    "test.op"(%[[J]])
// CHECK-NEXT:  } {parallel, unsignedCmp}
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

// If the loops have different types, the merged loop counts in the widest one.
// CHECK-LABEL: func.func @mixed_types(
// CHECK:       %[[WIDE:.*]] = arith.extui %n : i32 to i64
// CHECK-NEXT:  %[[COLUMNS:.*]] = arith.index_cast %[[WIDE]] : i64 to index
// CHECK-NEXT:  %[[PRODUCT:.*]] = arith.muli %m, %[[COLUMNS]]
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %c0
// CHECK-NEXT:  scf.for %[[T:.*]] = %c0 to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    %[[I:.*]] = arith.divsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    %[[COLUMN:.*]] = arith.remsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    %[[J:.*]] = arith.index_cast %[[COLUMN]] : index to i32
// CHECK-NEXT:    "test.op"(%[[I]], %[[J]])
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

// An op without side effects between the loops is hoisted, unless it uses an index or may trap.
// CHECK-LABEL: func.func @ops_between_loops(
// CHECK:       %bound = arith.addi %n, %n
// CHECK:       %[[PRODUCT:.*]] = arith.muli %n, %bound
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %c0
// CHECK-NEXT:  scf.for %[[T:.*]] = %c0 to %[[TOTAL]] step %c1 {
// CHECK-NEXT:    %[[I:.*]] = arith.divsi %[[T]], %bound
// CHECK-NEXT:    %varies = arith.muli %[[I]], %n
// CHECK-NEXT:    %traps = arith.remsi %n, %n
// CHECK-NEXT:    %reads = tensor.extract
// CHECK-NEXT:    "test.op"(%varies, %traps, %reads)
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

// An iter_arg that passes through both loops stays. One that never changes is replaced by its init.
// CHECK-LABEL: func.func @iter_args(
// CHECK:       %[[PRODUCT:.*]] = arith.muli %n, %n
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %c0
// CHECK-NEXT:  %[[SUM:.*]] = scf.for %{{.*}} = %c0 to %[[TOTAL]] step %c1 iter_args(%[[ACC:.*]] = %x) -> (f32) {
// CHECK-NEXT:    %next = arith.addf %[[ACC]], %y
// CHECK-NEXT:    scf.yield %next : f32
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[SUM]], %y
func.func @iter_args(%n: index, %x: f32, %y: f32) -> (f32, f32) {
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
