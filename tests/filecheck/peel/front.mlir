// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'peel{at=front remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// The first trip runs only if there is one, and no test on it is left.
// CHECK-LABEL: @first_trip
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT: scf.if %[[RUNS]] {
// CHECK-NEXT:   "test.op"() {first}
// CHECK-NEXT: }
// CHECK-NEXT: scf.for %i = %c1 to %n step %c1 {
// CHECK-NEXT:   "test.op"() {other}
// REMARK: @first_trip: scf.for #1 (%i): peeled the first iteration
func.func @first_trip(%n: index) {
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

// CHECK-LABEL: @affine_test
// CHECK-NOT:  affine.if
// CHECK:      affine.for %i = 1 to 8 {
// CHECK-NEXT:   "test.op"(%i)
func.func @affine_test() {
  affine.for %i = 0 to 8 {
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      "test.op"(%i) : (index) -> ()
    }
  }
  return
}

// If the second index wraps, there is no second trip.
// CHECK-LABEL: @second_may_wrap
// CHECK:      %[[NEXT:.*]] = arith.addi %lb, %step
// CHECK-NEXT: %[[FITS:.*]] = arith.cmpi ult, %lb, %[[NEXT]]
// CHECK-NEXT: %[[SECOND:.*]] = arith.select %[[FITS]], %[[NEXT]], %ub
// CHECK:      scf.for {{.*}}%i = %[[SECOND]] to %ub
func.func @second_may_wrap(%lb: i8, %ub: i8, %step: i8) {
  scf.for unsigned %i = %lb to %ub step %step : i8 {
    "test.op"(%i) : (i8) -> ()
  }
  return
}
