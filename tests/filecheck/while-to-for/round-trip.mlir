// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'for-to-while{remarks=true verify-each=true},while-to-for{verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --allow-unregistered-dialect %}

// The pass undoes for-to-while, with or without its overflow check, even if the step is not
// constant.
// CHECK-LABEL: func.func @both_forms(
// CHECK:       %r = scf.for %i = %lb to %ub step %step iter_args(%sum = %lb) -> (index) {
// CHECK-NEXT:    %next = arith.addi %sum, %i
// CHECK-NEXT:    scf.yield %next
// CHECK-NEXT:  } {pipeline}
// CHECK:       scf.for %j = %a to %b step %c : i8 {
// CHECK-NEXT:    "test.op"(%j)
// CHECK-NEXT:  }
// REMARK:      @both_forms: scf.for #1 (%i): lowered in the plain form
// REMARK:      @both_forms: scf.for #2 (%j): lowered in the exact form
func.func @both_forms(%lb: index, %ub: index, %step: index, %a: i8, %b: i8, %c: i8) -> index {
  %r = scf.for %i = %lb to %ub step %step iter_args(%sum = %lb) -> (index) {
    %next = arith.addi %sum, %i : index
    scf.yield %next : index
  } {pipeline}
  scf.for %j = %a to %b step %c : i8 {
    "test.op"(%j) : (i8) -> ()
  }
  return %r : index
}
