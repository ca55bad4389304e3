// RUN: xdsl-opt %s -p 'remove-dead-successor-inputs{verify-each=true}' | FileCheck %s
// RUN: xdsl-opt %s -p 'remove-dead-successor-inputs{inline=false verify-each=true}' | FileCheck %s --check-prefix=KEEP

// Without inlining, the live result keeps the unread iter_arg that it is tied to.
// CHECK-LABEL: @single_trip
// CHECK-NEXT:  %[[I:.*]] = arith.constant 6 : index
// CHECK-NEXT:  %next = arith.muli %[[I]], %y
// CHECK-NEXT:  func.return %next
// KEEP-LABEL:  @single_trip
// KEEP-NEXT:   affine.for %i = 6 to 9 step 5 iter_args(%unread = %x) -> (index) {
// KEEP-NEXT:     arith.muli %i, %y
func.func @single_trip(%x: index, %y: index) -> index {
  %r:2 = affine.for %i = 6 to 9 step 5 iter_args(%unread = %x, %read = %y) -> (index, index) {
    %next = arith.muli %i, %read : index
    affine.yield %next, %i : index, index
  }
  func.return %r#0 : index
}

// CHECK-LABEL: @zero_trip
// CHECK-NEXT:  func.return %x
// KEEP-LABEL:  @zero_trip
// KEEP:        scf.for %i = %n to %n step %n {
// KEEP:        func.return %x
func.func @zero_trip(%x: i64, %n: index) -> i64 {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> (i64) {
    %next = "test.op"() : () -> i64
    scf.yield %next : i64
  }
  func.return %r : i64
}

// CHECK-LABEL: @constant_branches
// CHECK-NOT:   scf.
// CHECK:       "test.op"() {taken}
// CHECK-NOT:   test.op
// CHECK:       func.return
// KEEP-LABEL:  @constant_branches
// KEEP:        scf.if
// KEEP:        scf.index_switch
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

// xDSL misprints an scf.execute_region without results, so the last one stays.
// KEEP-LABEL: @last_result
// KEEP-NEXT:  scf.execute_region -> (i64) {
func.func @last_result() {
  %r:2 = scf.execute_region -> (i64, i64) {
    %a:2 = "test.op"() : () -> (i64, i64)
    scf.yield %a#0, %a#1 : i64, i64
  }
  func.return
}
