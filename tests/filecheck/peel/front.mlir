// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'peel{at=front remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// The first iteration runs under a guard, and the test for it folds in both parts.
// REMARK: @first_iteration: scf.for #1 (%i): peeled the first iteration
// CHECK-LABEL: @first_iteration(
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT:  scf.if %[[RUNS]] {
// CHECK-NEXT:    "test.op"() {first}
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %i = %c1 to %n step %c1 {
// CHECK-NEXT:    "test.op"() {other}
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @first_iteration(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %is_first = arith.cmpi eq, %i, %c0 : index
    scf.if %is_first {
      "test.op"() {first} : () -> ()
    } else {
      "test.op"() {other} : () -> ()
    }
  }
  return
}

// -----

// An affine.if that excludes the first iteration folds in both parts.
// CHECK-LABEL: @affine_test(
// CHECK-NEXT:  affine.for %i = 1 to 8 {
// CHECK-NEXT:    "test.op"(%i)
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @affine_test() {
  affine.for %i = 0 to 8 {
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      "test.op"(%i) : (index) -> ()
    }
  }
  return
}

// -----

// If %lb + %step wraps, there is no second iteration, so the main loop starts at %ub.
// CHECK-LABEL: @second_may_wrap(
// CHECK-NEXT:  %[[NEXT:.*]] = arith.addi %lb, %step : i8
// CHECK-NEXT:  %[[FITS:.*]] = arith.cmpi ult, %lb, %[[NEXT]]
// CHECK-NEXT:  %[[SECOND:.*]] = arith.select %[[FITS]], %[[NEXT]], %ub
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi ult, %lb, %ub
// CHECK-NEXT:  scf.if %[[RUNS]] {
// CHECK-NEXT:    "test.op"(%lb)
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %i = %[[SECOND]] to %ub step %step : i8 {
// CHECK-NEXT:    "test.op"(%i)
// CHECK-NEXT:  } {unsignedCmp}
// CHECK-NEXT:  return
func.func @second_may_wrap(%lb: i8, %ub: i8, %step: i8) {
  scf.for unsigned %i = %lb to %ub step %step : i8 {
    "test.op"(%i) : (i8) -> ()
  }
  return
}
