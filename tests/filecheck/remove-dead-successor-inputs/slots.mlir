// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'remove-dead-successor-inputs{verify-each=true}' | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'remove-dead-successor-inputs{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// Only %x reaches either slot, though they swap, and though a branch stands between.
// CHECK-LABEL: @sole_value
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    "test.op"(%x, %x)
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %x
// REMARK: @sole_value: affine.for #1 (%i): only one value reaches
func.func @sole_value(%n: index, %x: i64, %c: i1) -> i64 {
  %r:2 = affine.for %i = 0 to %n iter_args(%a = %x, %b = %x) -> (i64, i64) {
    "test.op"(%a, %b) : (i64, i64) -> ()
    %p = scf.if %c -> (i64) {
      scf.yield %a : i64
    } else {
      scf.yield %x : i64
    }
    affine.yield %b, %p : i64, i64
  }
  func.return %r#1 : i64
}

// -----

// Two counters that start equal and step alike are one. Zeros of either sign are not equal.
// CHECK-LABEL: @duplicates
// CHECK:       iter_args(%a = %plus, %c = %minus) -> (f32, f32) {
// CHECK-NEXT:    "test.op"(%a, %a, %c)
// REMARK: @duplicates: affine.for #1 (%i): merged the duplicate
// REMARK: @duplicates: affine.for #1 (%i): removed the dead
func.func @duplicates(%n: index, %x: f32) {
  %plus = arith.constant 0.0 : f32
  %again = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %r:3 = affine.for %i = 0 to %n iter_args(%a = %plus, %b = %again, %c = %minus) -> (f32, f32, f32) {
    "test.op"(%a, %b, %c) : (f32, f32, f32) -> ()
    %d = arith.addf %a, %x : f32
    %e = arith.addf %b, %x : f32
    %f = arith.addf %c, %x : f32
    affine.yield %d, %e, %f : f32, f32, f32
  }
  func.return
}

// -----

// An accumulator that feeds only itself goes, through both loops. Unrelated dead code stays.
// CHECK-LABEL: @dead_cycle
// CHECK-NEXT:  scf.for %i = %lb to %ub step %step {
// CHECK-NEXT:    scf.for %j = %lb to %ub step %step {
// CHECK-NEXT:      %effect = "unknown.op"()
// CHECK-NEXT:      %unrelated = arith.muli %j, %j
// CHECK-NEXT:    }
func.func @dead_cycle(%lb: index, %ub: index, %step: index) {
  %zero = arith.constant 0 : i64
  %r = scf.for %i = %lb to %ub step %step iter_args(%a = %zero) -> (i64) {
    %s = scf.for %j = %lb to %ub step %step iter_args(%b = %a) -> (i64) {
      %effect = "unknown.op"() : () -> i64
      %unrelated = arith.muli %j, %j : index
      %next = arith.addi %b, %effect : i64
      scf.yield %next : i64
    }
    scf.yield %s : i64
  }
  func.return
}

// -----

// The two families of a while loop are not tied by position.
// CHECK-LABEL: @while_families
// CHECK-NEXT:  %[[R:.*]] = scf.while (%live = %y) : (i64) -> i64 {
// CHECK:         scf.condition(%more) %next : i64
// CHECK:       ^{{.*}}(%kept: i64):
// CHECK-NEXT:    scf.yield %kept : i64
// CHECK:       func.return %[[R]]
func.func @while_families(%x: f32, %y: i64) -> i64 {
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

// A loop that may not end stays, with what decides whether it does. A counted one goes.
// CHECK-LABEL: @may_not_end
// CHECK-NEXT:  scf.while (%a = %x)
// CHECK-NOT:   affine.for
// CHECK:       func.return
func.func @may_not_end(%x: i64, %n: index) {
  %r = scf.while (%a = %x) : (i64) -> i64 {
    %more = arith.cmpi slt, %a, %x : i64
    scf.condition(%more) %a : i64
  } do {
  ^bb0(%b: i64):
    %next = arith.muli %b, %b : i64
    scf.yield %next : i64
  }
  %s = affine.for %i = 0 to %n iter_args(%c = %r) -> (i64) {
    %next = arith.muli %c, %c : i64
    affine.yield %next : i64
  }
  func.return
}

// -----

// An op without a model, or with an unknown terminator, keeps its operands alive.
// CHECK-LABEL: @unknown
// CHECK-NEXT:  iter_args(%a = %x)
// CHECK:       scf.execute_region -> (i64, i64)
// REMARK: @unknown: unknown.region #1: left alone: no model covers it and its terminators
// REMARK: @unknown: scf.execute_region #1: left alone
func.func @unknown(%n: index, %x: i64) {
  %r = affine.for %i = 0 to %n iter_args(%a = %x) -> (i64) {
    %next = "unknown.region"() ({
      "unknown.yield"(%a) : (i64) -> ()
    }) : () -> i64
    affine.yield %next : i64
  }
  %s:2 = scf.execute_region -> (i64, i64) {
    "unknown.yield"(%x, %x) : (i64, i64) -> ()
  }
  func.return
}

// -----

// The forwarded value is a dimension, which an affine.apply may not take as a symbol.
// CHECK-LABEL: @affine_symbol
// CHECK:       arith.addi %i
func.func @affine_symbol(%n: index) {
  affine.for %i = 0 to 4 {
    %r = affine.for %j = 0 to %n iter_args(%same = %i) -> (index) {
      %next = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%same]
      "test.op"(%next) : (index) -> ()
      affine.yield %same : index
    }
  }
  func.return
}

// -----

// Each pair is equal only because the other is.
// CHECK-LABEL: @duplicates_through_nested
// CHECK-NEXT:  iter_args(%a = %x) -> (i64)
// CHECK-NEXT:  iter_args(%c = %a) -> (i64)
func.func @duplicates_through_nested(%n: index, %x: i64) {
  %r:2 = affine.for %i = 0 to %n iter_args(%a = %x, %b = %x) -> (i64, i64) {
    %s:2 = affine.for %j = 0 to %n iter_args(%c = %a, %d = %b) -> (i64, i64) {
      %next = "test.op"(%c, %d) : (i64, i64) -> i64
      affine.yield %next, %next : i64, i64
    }
    affine.yield %s#0, %s#1 : i64, i64
  }
  func.return
}
