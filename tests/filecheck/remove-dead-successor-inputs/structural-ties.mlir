// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'remove-dead-successor-inputs{inline=false verify-each=true}' >%t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// Inputs are tied if the op would not verify with only some of them. A tied group is removed as a
// whole, and only if none of its members is needed.

// The init, iter_arg, yielded value and result of the dead accumulator are removed together.
// CHECK-LABEL: func.func @for_removes_whole_group(
// CHECK-NEXT:  %[[R:.*]] = scf.for %i = %lb to %ub step %step iter_args(%live = %y) -> (i64) {
// CHECK-NEXT:    %next = "test.op"(%live)
// CHECK-NEXT:    scf.yield %next : i64
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[R]]
func.func @for_removes_whole_group(%lb: index, %ub: index, %step: index, %x: f32, %y: i64) -> i64 {
  %r:2 = scf.for %i = %lb to %ub step %step iter_args(%dead = %x, %live = %y) -> (f32, i64) {
    %twice = arith.addf %dead, %dead : f32
    %next = "test.op"(%live) : (i64) -> i64
    scf.yield %twice, %next : f32, i64
  }
  func.return %r#1 : i64
}

// -----

// The result is unused, but it stays because the body reads the iter_arg.
// CHECK-LABEL: func.func @iter_arg_keeps_result(
// CHECK-NEXT:  %{{.*}} = scf.for %i = %lb to %ub step %step iter_args(%a = %x) -> (i64) {
// CHECK-NEXT:    %next = "test.op"(%a)
// CHECK-NEXT:    scf.yield %next : i64
func.func @iter_arg_keeps_result(%lb: index, %ub: index, %step: index, %x: i64) {
  %r = scf.for %i = %lb to %ub step %step iter_args(%a = %x) -> (i64) {
    %next = "test.op"(%a) : (i64) -> i64
    scf.yield %next : i64
  }
  func.return
}

// -----

// This loop runs once, so no value flows from %unread to the result. The tie still keeps %unread.
// CHECK-LABEL: func.func @result_keeps_iter_arg(
// CHECK-NEXT:  %[[R:.*]] = affine.for %i = 6 to 9 step 5 iter_args(%unread = %x) -> (index) {
// CHECK-NEXT:    %next = arith.muli %i, %y
// CHECK-NEXT:    affine.yield %next : index
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[R]]
func.func @result_keeps_iter_arg(%x: index, %y: index) -> index {
  %r:2 = affine.for %i = 6 to 9 step 5 iter_args(%unread = %x, %read = %y) -> (index, index) {
    %next = arith.muli %i, %read : index
    affine.yield %next, %i : index, index
  }
  func.return %r#0 : index
}

// -----

// The inits of an scf.while are not tied to its results: the first init and the second result go.
// CHECK-LABEL: func.func @while_has_two_groups(
// CHECK-NEXT:  %[[R:.*]] = scf.while (%live = %y) : (i64) -> i64 {
// CHECK-NEXT:    %more, %next = "test.op"(%live)
// CHECK-NEXT:    scf.condition(%more) %next : i64
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^bb0(%kept: i64):
// CHECK-NEXT:    scf.yield %kept : i64
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[R]]
func.func @while_has_two_groups(%x: f32, %y: i64) -> i64 {
  %r:2 = scf.while (%dead = %x, %live = %y) : (f32, i64) -> (i64, f32) {
    %more, %next = "test.op"(%live) : (i64) -> (i1, i64)
    %twice = arith.addf %dead, %dead : f32
    scf.condition(%more) %next, %twice : i64, f32
  } do {
  ^bb0(%kept: i64, %dropped: f32):
    scf.yield %dropped, %kept : f32, i64
  }
  func.return %r#0 : i64
}

// -----

// The argument of the "after" region is unread, but it stays because the result is used.
// CHECK-LABEL: func.func @while_result_keeps_argument(
// CHECK-NEXT:  %[[R:.*]] = scf.while () : () -> i64 {
// CHECK-NEXT:    %more, %value = "test.op"()
// CHECK-NEXT:    scf.condition(%more) %value : i64
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^bb0(%unread: i64):
// CHECK:       func.return %[[R]]
func.func @while_result_keeps_argument() -> i64 {
  %r = scf.while () : () -> i64 {
    %more, %value = "test.op"() : () -> (i1, i64)
    scf.condition(%more) %value : i64
  } do {
  ^bb0(%unread: i64):
    scf.yield
  }
  func.return %r : i64
}

// -----

// An unused result of scf.if is removed together with its operand in both yields.
// CHECK-LABEL: func.func @if_result_and_yields(
// CHECK-NEXT:  %[[R:.*]] = scf.if %c -> (i64) {
// CHECK-NEXT:    scf.yield %y : i64
// CHECK-NEXT:  } else {
// CHECK-NEXT:    scf.yield %x : i64
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[R]]
func.func @if_result_and_yields(%c: i1, %x: i64, %y: i64) -> i64 {
  %r:2 = scf.if %c -> (i64, i64) {
    scf.yield %x, %y : i64, i64
  } else {
    scf.yield %y, %x : i64, i64
  }
  func.return %r#1 : i64
}
