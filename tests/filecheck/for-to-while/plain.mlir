// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'for-to-while{verify-each=true}' >%t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// The "before" region has the comparison. The "after" region has the increment and then the body.
// CHECK-LABEL: func.func @iter_args(
// CHECK-NEXT:  %{{.*}}, %[[R:.*]] = scf.while (%[[I:.*]] = %lb, %[[A:.*]] = %x) : (index, f32) -> (index, f32) {
// CHECK-NEXT:    %[[MORE:.*]] = arith.cmpi slt, %[[I]], %ub
// CHECK-NEXT:    scf.condition(%[[MORE]]) %[[I]], %[[A]]
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^bb0(%[[J:.*]]: index, %[[B:.*]]: f32):
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[J]], %step {positive_step}
// CHECK-NEXT:    %sum = arith.addf %[[B]], %[[B]]
// CHECK-NEXT:    scf.yield %[[NEXT]], %sum
// CHECK-NEXT:  } attributes {pipeline}
// CHECK-NEXT:  func.return %[[R]]
// REMARK:      remark: for-to-while: @iter_args: scf.for #1 (%i): lowered in the plain form, without an overflow check
func.func @iter_args(%lb: index, %ub: index, %step: index, %x: f32) -> f32 {
  %r = scf.for %i = %lb to %ub step %step iter_args(%a = %x) -> (f32) {
    %sum = arith.addf %a, %a : f32
    scf.yield %sum : f32
  } {pipeline}
  func.return %r : f32
}

// -----

// Nested loops are lowered too, and unsignedCmp becomes `ult`. The yields of scf.if are unchanged.
// CHECK-LABEL: func.func @nested(
// CHECK-NEXT:  scf.while (%i = %lb)
// CHECK-NEXT:    arith.cmpi ult, %i, %ub
// CHECK:       ^bb0(%[[I:.*]]: index):
// CHECK-NEXT:    %[[NEXT_I:.*]] = arith.addi %[[I]], %step
// CHECK-NEXT:    scf.while (%j = %lb)
// CHECK-NEXT:      arith.cmpi slt, %j, %ub
// CHECK:         ^bb{{[0-9]+}}(%[[J:.*]]: index):
// CHECK-NEXT:      %[[NEXT_J:.*]] = arith.addi %[[J]], %step
// CHECK-NEXT:      scf.if %c
// CHECK-NEXT:        scf.yield %lb : index
// CHECK-NEXT:      } else {
// CHECK-NEXT:        scf.yield %[[J]] : index
// CHECK-NEXT:      }
// CHECK-NEXT:      scf.yield %[[NEXT_J]] : index
// CHECK-NEXT:    }
// CHECK-NEXT:    scf.yield %[[NEXT_I]] : index
// CHECK-NEXT:  }{{$}}
func.func @nested(%lb: index, %ub: index, %step: index, %c: i1) {
  scf.for %i = %lb to %ub step %step {
    scf.for %j = %lb to %ub step %step {
      %r = scf.if %c -> (index) {
        scf.yield %lb : index
      } else {
        scf.yield %j : index
      }
    }
  } {unsignedCmp}
  func.return
}
