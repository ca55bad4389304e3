// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{imperfect=true remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// The load runs in the first iteration of the reduction, and the store in the last.
// CHECK-LABEL: func.func @matmul(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[FIVE:[0-9]+]] = arith.constant 5 : index
// CHECK:       %[[POISON:.*]] = ub.poison : f32
// CHECK-NEXT:  affine.for %[[T:.*]] = 0 to 120 iter_args(%[[ACC:.*]] = %[[POISON]]) -> (f32) {
// CHECK-NEXT:    %[[IJ:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 6))> (%[[T]])
// CHECK-NEXT:    %i = affine.apply affine_map<(d0) -> ((d0 floordiv 5))> (%[[IJ]])
// CHECK-NEXT:    %j = affine.apply affine_map<(d0, d1) -> ((d0 + (d1 * -5)))> (%[[IJ]], %i)
// CHECK-NEXT:    %k = affine.apply affine_map<(d0) -> ((d0 mod 6))> (%[[T]])
// CHECK-NEXT:    %[[FIRST:.*]] = arith.cmpi eq, %k, %[[ZERO]]
// CHECK-NEXT:    %[[SUM:.*]] = scf.if %[[FIRST]] -> (f32) {
// CHECK-NEXT:      %init = affine.load %c[%i, %j]
// CHECK-NEXT:      scf.yield %init
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[ACC]]
// CHECK-NEXT:    }
// CHECK-NEXT:    %x = affine.load %a[%i, %k]
// CHECK-NEXT:    %y = affine.load %b[%k, %j]
// CHECK-NEXT:    %p = arith.mulf %x, %y
// CHECK-NEXT:    %next = arith.addf %[[SUM]], %p
// CHECK-NEXT:    %[[LAST:.*]] = arith.cmpi eq, %k, %[[FIVE]]
// CHECK-NEXT:    scf.if %[[LAST]] {
// CHECK-NEXT:      affine.store %next, %c[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %next
// REMARK:      @matmul: affine.for #1 (%i): merged 3 loops
func.func @matmul(%a: memref<4x6xf32>, %b: memref<6x5xf32>, %c: memref<4x5xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 5 {
      %init = affine.load %c[%i, %j] : memref<4x5xf32>
      %sum = affine.for %k = 0 to 6 iter_args(%acc = %init) -> (f32) {
        %x = affine.load %a[%i, %k] : memref<4x6xf32>
        %y = affine.load %b[%k, %j] : memref<6x5xf32>
        %p = arith.mulf %x, %y : f32
        %next = arith.addf %acc, %p : f32
        affine.yield %next : f32
      }
      affine.store %sum, %c[%i, %j] : memref<4x5xf32>
    }
  }
  func.return
}

// -----

// Only the loaded value gets an iter_arg. The other ops run in every iteration, after the load.
// If the inner loop is empty, each row takes one iteration, which skips the inner body.
// CHECK-LABEL: func.func @recomputed(
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT:  %[[COLUMNS:.*]] = arith.select %[[RUNS]], %n, %c1
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.muli %c4, %[[COLUMNS]]
// CHECK:       scf.for %[[T:.*]] = %c0 to %[[TOTAL]] step %c1 iter_args(%[[KEPT:.*]] = %{{.*}}) -> (index) {
// CHECK-NEXT:    %[[I:.*]] = arith.divsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    %[[J:.*]] = arith.remsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    %[[FIRST:.*]] = arith.cmpi eq, %[[J]], %c0
// CHECK-NEXT:    %[[E:.*]] = scf.if %[[FIRST]] -> (index) {
// CHECK-NEXT:      %[[LOADED:.*]] = memref.load
// CHECK-NEXT:      scf.yield %[[LOADED]]
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[KEPT]]
// CHECK-NEXT:    }
// CHECK-NEXT:    %twice = arith.addi %[[E]], %[[E]]
// CHECK-NEXT:    %share = arith.divsi %[[I]], %n
// CHECK-NEXT:    scf.if %[[RUNS]] {
// CHECK-NEXT:      "test.op"(%twice, %share)
// CHECK-NEXT:    }
// CHECK-NEXT:    scf.yield %[[E]]
func.func @recomputed(%n: index, %m: memref<index>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %e = memref.load %m[] : memref<index>
    %twice = arith.addi %e, %e : index
    %share = arith.divsi %i, %n : index
    scf.for %j = %c0 to %n step %c1 {
      "test.op"(%twice, %share) : (index, index) -> ()
    }
  }
  func.return
}

// -----

// %a keeps an iter_arg of its own, which is updated at the end of each row. Neither init is poison.
// CHECK-LABEL: func.func @outer_iter_arg_read_in_body(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[THREE:[0-9]+]] = arith.constant 3 : index
// CHECK:       affine.for %[[T:.*]] = 0 to 12 iter_args(%a = %x, %b = %x) -> (i64, i64) {
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 mod 4))> (%[[T]])
// CHECK-NEXT:    %[[FIRST:.*]] = arith.cmpi eq, %[[J]], %[[ZERO]]
// CHECK-NEXT:    %[[B:.*]] = arith.select %[[FIRST]], %a, %b
// CHECK-NEXT:    %next = arith.addi %[[B]], %a
// CHECK-NEXT:    %[[LAST:.*]] = arith.cmpi eq, %[[J]], %[[THREE]]
// CHECK-NEXT:    %[[A:.*]] = arith.select %[[LAST]], %next, %a
// CHECK-NEXT:    affine.yield %[[A]], %next
func.func @outer_iter_arg_read_in_body(%x: i64) -> i64 {
  %r = affine.for %i = 0 to 3 iter_args(%a = %x) -> (i64) {
    %s = affine.for %j = 0 to 4 iter_args(%b = %a) -> (i64) {
      %next = arith.addi %b, %a : i64
      affine.yield %next : i64
    }
    affine.yield %s : i64
  }
  func.return %r : i64
}

// -----

// If the inner loops run once or never, every condition is a constant, and no scf.if is needed.
// CHECK-LABEL: func.func @constant_conditions(
// CHECK-NEXT:  affine.for %[[T:.*]] = 0 to 3 {
// CHECK-NEXT:    "test.op"(%[[T]]) {before}
// CHECK-NEXT:    "test.op"() {once}
// CHECK-NEXT:    "test.op"() {after}
// CHECK-NEXT:  }
func.func @constant_conditions() {
  affine.for %i = 0 to 3 {
    "test.op"(%i) {before} : (index) -> ()
    affine.for %j = 0 to 1 {
      "test.op"() {once} : () -> ()
      affine.for %k = 5 to 2 {
        "test.op"() {never} : () -> ()
      }
    }
    "test.op"() {after} : () -> ()
  }
  func.return
}

// -----

// A stack allocation is no obstacle if all its accesses come before the inner loop.
// CHECK-LABEL: func.func @local_stack(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK:       scf.for %[[T:.*]] = %[[ZERO]] to
// CHECK-NEXT:    %[[I:.*]] = arith.divsi %[[T]], %[[COLUMNS:.*]] : index
// CHECK-NEXT:    %[[J:.*]] = arith.remsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    %[[FIRST:.*]] = arith.cmpi eq, %[[J]], %[[ZERO]]
// CHECK-NEXT:    scf.if %[[FIRST]] {
// CHECK-NEXT:      %buffer = memref.alloca()
// CHECK-NEXT:      vector.store %v, %buffer[%[[I]]]
func.func @local_stack(%v: vector<2xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %buffer = memref.alloca() : memref<8xf32>
    affine.vector_store %v, %buffer[%i] : memref<8xf32>, vector<2xf32>
    affine.for %j = 0 to 4 {
    }
  }
  func.return
}

// -----

// The division runs only if loop %j does, because %n may be 0. Its result gets an iter_arg.
// CHECK-LABEL: func.func @unreached_division(
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %{{.*}}, %n
// CHECK:       scf.for {{.*}} iter_args(%[[KEPT:.*]] = %{{.*}}) -> (index) {
// CHECK:         memref.store
// CHECK:         %[[STARTS:.*]] = arith.select %[[RUNS]], {{.*}} : i1
// CHECK-NEXT:    %[[SHARE:.*]] = scf.if %[[STARTS]] -> (index) {
// CHECK-NEXT:      %[[QUOTIENT:.*]] = arith.divsi %i, %n
// CHECK-NEXT:      scf.yield %[[QUOTIENT]]
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[KEPT]]
// CHECK-NEXT:    }
// CHECK-NEXT:    scf.if %[[RUNS]] {
// CHECK-NEXT:      "test.op"(%[[SHARE]])
func.func @unreached_division(%n: index, %m: memref<index>) {
  affine.for %i = 0 to 3 {
    memref.store %n, %m[] : memref<index>
    affine.for %j = 0 to %n {
      %share = arith.divsi %i, %n : index
      affine.for %k = 0 to 2 {
        "test.op"(%share) : (index) -> ()
      }
    }
  }
  func.return
}

// -----

// A run-time bound is not used before an op that may end the program, at any depth. Loop %d merges
// because loop %c has already used %n as a bound. That does not show that %n is a valid step for
// %i.
// CHECK-LABEL: func.func @op_that_may_not_return(
// CHECK:       scf.for %a = %c0 to %n step %c1 {
// CHECK-NEXT:    cf.assert
// CHECK-NEXT:    scf.for %b = %c0 to %m step %c1 {
// CHECK:       scf.for %c_d =
// CHECK:         scf.for %e = %c0 to %m step %c1 {
// CHECK:       scf.for %f = %c0 to %n step %c1 {
// CHECK:         scf.for %g = %c0 to %m step %c1 {
// CHECK:       scf.for %h = %n to %m step %c1 {
// CHECK-NEXT:    "test.op"
// CHECK-NEXT:    scf.for %i = %c0 to %m step %n {
// REMARK:      @op_that_may_not_return: scf.for #1 (%a): not merged: cf.assert may not return, so the bounds of loop %b cannot be used before it
// REMARK:      @op_that_may_not_return: scf.for #3 (%c): merged 2 loops; stopped there: test.op may not return, so the bounds of loop %e
// REMARK:      @op_that_may_not_return: scf.for #6 (%f): not merged: scf.while may not return
// REMARK:      @op_that_may_not_return: scf.for #9 (%h): not merged: test.op may not return
func.func @op_that_may_not_return(%ok: i1, %n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %a = %c0 to %n step %c1 {
    cf.assert %ok, "bad size"
    scf.for %b = %c0 to %m step %c1 {
    }
  }
  scf.for %c = %c0 to %n step %c1 {
    "test.op"() : () -> ()
    scf.for %d = %c1 to %n step %c1 {
      scf.for %e = %c0 to %m step %c1 {
        "test.op"(%e) : (index) -> ()
      }
    }
  }
  scf.for %f = %c0 to %n step %c1 {
    scf.while () : () -> () {
      scf.condition(%ok)
    } do {
      scf.yield
    }
    scf.for %g = %c0 to %m step %c1 {
    }
  }
  scf.for %h = %n to %m step %c1 {
    "test.op"() : () -> ()
    scf.for %i = %c0 to %m step %n {
    }
  }
  func.return
}
