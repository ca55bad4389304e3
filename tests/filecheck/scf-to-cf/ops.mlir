// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'scf-to-cf{verify-each=true}' | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'scf-to-cf{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: %if mlir %{ xdsl-opt %s --split-input-file --allow-unregistered-dialect -p scf-to-cf | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// A for loop goes through the while form. Its attributes land on the back edge.
// CHECK-LABEL: @loop
// CHECK:       cf.br ^[[HEAD:.*]](%lb, %x : index, f32)
// CHECK-NEXT:  ^[[HEAD]](%[[I:.*]]: index, %[[ACC:.*]]: f32):
// CHECK-NEXT:    %[[MORE:.*]] = arith.cmpi ult, %[[I]], %ub
// CHECK-NEXT:    cf.cond_br %[[MORE]], ^[[BODY:.*]](%[[I]], %[[ACC]] : index, f32), ^[[EXIT:.*]](%[[I]], %[[ACC]] : index, f32)
// CHECK-NEXT:  ^[[BODY]](
// CHECK:         cf.br ^[[HEAD]](%{{.*}}, %next : index, f32) {unroll}
// CHECK-NEXT:  ^[[EXIT]](%{{.*}}: index, %r: f32):
// REMARK: @loop: scf.for #1 (%i): lowered
func.func @loop(%lb: index, %ub: index, %step: index, %x: f32) -> f32 {
  %r = scf.for %i = %lb to %ub step %step iter_args(%acc = %x) -> (f32) {
    %next = arith.addf %acc, %acc : f32
    scf.yield %next : f32
  } {unroll, unsignedCmp}
  func.return %r : f32
}

// -----

// A switch compares all 64 bits. Ops nest in any order.
// CHECK-LABEL: @nested
// CHECK-NOT:   scf.
// CHECK:       cf.switch %{{.*}} : i64, [
// CHECK:         4294967296: ^
// CHECK-NOT:   scf.
// CHECK:       cf.cond_br %c, {{.*}} {likely}
// CHECK-NOT:   scf.
// CHECK:       func.return
func.func @nested(%n: index, %c: i1) -> index {
  %r = scf.index_switch %n -> index
  case 4294967296 {
    %s = scf.execute_region -> (index) {
      scf.if %c {
        "test.op"() : () -> ()
      } {likely}
      scf.yield %n : index
    }
    scf.yield %s : index
  }
  default {
    scf.yield %n : index
  }
  func.return %r : index
}

// -----

// CHECK-LABEL: @one_block_only
// CHECK-NEXT:  affine.for
// CHECK-NEXT:    scf.for
// REMARK: @one_block_only: scf.for #2 (%j): not lowered: affine.for may allow one block only
func.func @one_block_only(%n: index) {
  affine.for %i = 0 to 4 {
    scf.for %j = %i to %n step %n {
    }
  }
  func.return
}

// -----

// A parallel loop runs its trips in order, the last dimension fastest.
// CHECK-LABEL: @parallel
// CHECK:       ^{{.*}}(%i: index):
// CHECK:       ^{{.*}}(%j: index):
// CHECK-NOT:   scf.
// CHECK:       func.return
func.func @parallel(%n: index) {
  "scf.parallel"(%n, %n, %n, %n, %n, %n) <{operandSegmentSizes = array<i32: 2, 2, 2, 0>}> ({
  ^bb0(%i: index, %j: index):
    scf.reduce
  }) : (index, index, index, index, index, index) -> ()
  func.return
}
