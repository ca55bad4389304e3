// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'scf-to-cf{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// An scf.for honors unsignedCmp. Its other attributes move to the back edge.
// CHECK-LABEL: func.func @loop(
// CHECK-NEXT:  cf.br ^[[HEAD:.*]](%lb, %x : index, f32)
// CHECK-NEXT:  ^[[HEAD]](%[[I:.*]]: index, %[[ACC:.*]]: f32):
// CHECK-NEXT:    %[[MORE:.*]] = arith.cmpi ult, %[[I]], %ub
// CHECK-NEXT:    cf.cond_br %[[MORE]], ^[[BODY:.*]](%[[I]], %[[ACC]] : index, f32), ^[[EXIT:.*]](%[[I]], %[[ACC]] : index, f32)
// CHECK-NEXT:  ^[[BODY]](%[[J:.*]]: index, %[[SUM:.*]]: f32):
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[J]], %step
// CHECK-NEXT:    %next = arith.addf %[[SUM]], %[[SUM]]
// CHECK-NEXT:    cf.br ^[[HEAD]](%[[NEXT]], %next : index, f32) {unroll}
// CHECK-NEXT:  ^[[EXIT]](%{{.*}}: index, %r: f32):
// CHECK-NEXT:    func.return %r
// REMARK:      @loop: scf.for #1 (%i): lowered
func.func @loop(%lb: index, %ub: index, %step: index, %x: f32) -> f32 {
  %r = scf.for %i = %lb to %ub step %step iter_args(%acc = %x) -> (f32) {
    %next = arith.addf %acc, %acc : f32
    scf.yield %next : f32
  } {unroll, unsignedCmp}
  func.return %r : f32
}

// -----

// A switch compares all 64 bits of its index. The ops nested in it are lowered too.
// CHECK-LABEL: func.func @nested(
// CHECK-NEXT:  %[[WIDE:.*]] = arith.index_cast %n : index to i64
// CHECK-NEXT:  cf.switch %[[WIDE]] : i64, [
// CHECK-NEXT:    default: ^
// CHECK-NEXT:    4294967296: ^
// CHECK-NOT:   scf.
// CHECK:       cf.cond_br %c, ^[[THEN:.*]], ^[[AFTER:.*]] {likely}
// CHECK-NEXT:  ^[[THEN]]:
// CHECK-NEXT:    "test.op"
// CHECK-NEXT:    cf.br ^[[AFTER]]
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

// A parallel loop becomes sequential, with its last dimension as the inner loop.
// CHECK-LABEL: func.func @parallel(
// CHECK-NEXT:  cf.br ^[[OUTER:.*]](%n : index)
// CHECK-NEXT:  ^[[OUTER]](%i: index):
// CHECK-NEXT:    arith.cmpi slt, %i, %n
// CHECK:         %[[NEXT_I:.*]] = arith.addi %{{.*}}, %n
// CHECK-NEXT:    cf.br ^[[INNER:.*]](%n : index)
// CHECK-NEXT:  ^[[INNER]](%j: index):
// CHECK-NEXT:    arith.cmpi slt, %j, %n
// CHECK:         %[[NEXT_J:.*]] = arith.addi %{{.*}}, %n
// CHECK-NEXT:    cf.br ^[[INNER]](%[[NEXT_J]] : index)
// CHECK:         cf.br ^[[OUTER]](%[[NEXT_I]] : index)
// CHECK-NOT:   scf.
// CHECK:       func.return
func.func @parallel(%n: index) {
  "scf.parallel"(%n, %n, %n, %n, %n, %n) <{operandSegmentSizes = array<i32: 2, 2, 2, 0>}> ({
  ^bb0(%i: index, %j: index):
    scf.reduce
  }) : (index, index, index, index, index, index) -> ()
  func.return
}
