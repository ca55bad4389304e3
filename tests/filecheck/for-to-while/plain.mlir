// RUN: xdsl-opt %s --split-input-file -p for-to-while | FileCheck %s
// RUN: xdsl-opt %s --split-input-file -p 'for-to-while{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: %if mlir %{ xdsl-opt %s --split-input-file -p for-to-while | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// The comparison is in the before region; the increment, then the body, in the after region.
// CHECK-LABEL: @carried
// CHECK-NEXT:  %[[LAST:.*]], %[[R:.*]] = scf.while (%[[I:.*]] = %lb, %[[A:.*]] = %x) : (index, f32) -> (index, f32) {
// CHECK-NEXT:    %[[MORE:.*]] = arith.cmpi slt, %[[I]], %ub
// CHECK-NEXT:    scf.condition(%[[MORE]]) %[[I]], %[[A]]
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^{{.*}}(%[[J:.*]]: index, %[[B:.*]]: f32):
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[J]], %step
// CHECK-NEXT:    %sum = arith.addf %[[B]], %[[B]]
// CHECK-NEXT:    scf.yield %[[NEXT]], %sum
// CHECK-NEXT:  } attributes {pipeline}
// CHECK-NEXT:  func.return %[[R]]
// REMARK: remark: for-to-while: @carried: scf.for #1 (%i): lowered in the plain form
func.func @carried(%lb: index, %ub: index, %step: index, %x: f32) -> f32 {
  %r = scf.for %i = %lb to %ub step %step iter_args(%a = %x) -> (f32) {
    %sum = arith.addf %a, %a : f32
    scf.yield %sum : f32
  } {pipeline}
  func.return %r : f32
}

// -----

// Nested loops are lowered too. The yields of other ops stay as they are.
// CHECK-LABEL: @nested
// CHECK:       scf.while
// CHECK:       arith.cmpi ult
// CHECK:         scf.while
// CHECK:           scf.if
// CHECK-NEXT:        scf.yield %lb : index
// CHECK-NOT:   unsignedCmp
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

// -----

// CHECK-LABEL: @affine
// CHECK-NEXT:  affine.for
// REMARK: @affine: affine.for #1 (%i): not lowered: affine-to-scf makes an scf.for of it
func.func @affine() {
  affine.for %i = 0 to 4 {
  }
  func.return
}
