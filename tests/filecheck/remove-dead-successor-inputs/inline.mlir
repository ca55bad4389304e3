// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'remove-dead-successor-inputs{verify-each=true}' >%t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: xdsl-opt %s --split-input-file -p 'remove-dead-successor-inputs{inline=false verify-each=true}' | FileCheck %s --check-prefix=KEEP

// The KEEP lines show the result with inline=false.

// A loop that runs once is replaced by its body, with the lower bound as its index.
// CHECK-LABEL: func.func @one_iteration(
// CHECK-NEXT:  %[[I:.*]] = arith.constant 6 : index
// CHECK-NEXT:  %next = arith.muli %[[I]], %y
// CHECK-NEXT:  func.return %next
// KEEP-LABEL:  func.func @one_iteration(
// KEEP-NEXT:   affine.for %i = 6 to 9 step 5
func.func @one_iteration(%x: index, %y: index) -> index {
  %r:2 = affine.for %i = 6 to 9 step 5 iter_args(%unread = %x, %read = %y) -> (index, index) {
    %next = arith.muli %i, %read : index
    affine.yield %next, %i : index, index
  }
  func.return %r#0 : index
}

// -----

// A loop that never runs is replaced by its inits.
// CHECK-LABEL: func.func @no_iteration(
// CHECK-NEXT:  func.return %x
// KEEP-LABEL:  func.func @no_iteration(
// KEEP-NEXT:   scf.for %i = %n to %n step %n {
// KEEP:        func.return %x
func.func @no_iteration(%x: i64, %n: index) -> i64 {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> (i64) {
    %next = "test.op"() : () -> i64
    scf.yield %next : i64
  }
  func.return %r : i64
}

// -----

// A conditional with a constant condition is replaced by the region that it takes.
// CHECK-LABEL: func.func @constant_branches(
// CHECK-NOT:   scf.
// CHECK-NOT:   "test.op"() :
// CHECK:       "test.op"() {taken}
// CHECK-NEXT:  func.return
// KEEP-LABEL:  func.func @constant_branches(
// KEEP:        scf.if %false
// KEEP:        scf.index_switch %c2
func.func @constant_branches() {
  %false = arith.constant false
  %c2 = arith.constant 2 : index
  scf.if %false {
    "test.op"() : () -> ()
  }
  scf.index_switch %c2
  case 2 {
    "test.op"() {taken} : () -> ()
    scf.yield
  }
  default {
    "test.op"() : () -> ()
    scf.yield
  }
  func.return
}

// -----

// If an scf.execute_region is not inlined, it keeps one result, because xDSL misprints it
// otherwise.
// CHECK-LABEL: func.func @last_result(
// CHECK-NEXT:  "test.op"
// CHECK-NEXT:  func.return
// KEEP-LABEL:  func.func @last_result(
// KEEP-NEXT:   scf.execute_region -> (i64) {
func.func @last_result() {
  %r:2 = scf.execute_region -> (i64, i64) {
    %a:2 = "test.op"() : () -> (i64, i64)
    scf.yield %a#0, %a#1 : i64, i64
  }
  func.return
}
