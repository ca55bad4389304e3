// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'remove-dead-successor-inputs{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

// Both iter_args can only ever hold %x, even though they swap and one passes through an scf.if.
// CHECK-LABEL: func.func @sole_value(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    "test.op"(%x, %x)
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %x
// REMARK:      @sole_value: affine.for #1 (%i): forwarded the only value that can reach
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

// %a and %b start equal and change alike, so they merge. %c does not, because -0.0 is not 0.0.
// CHECK-LABEL: func.func @duplicates(
// CHECK:       affine.for %i = 0 to %n iter_args(%a = %plus, %c = %minus) -> (f32, f32) {
// CHECK-NEXT:    "test.op"(%a, %a, %c)
// CHECK-NEXT:    %d = arith.addf %a, %x
// CHECK-NEXT:    %f = arith.addf %c, %x
// CHECK-NEXT:    affine.yield %d, %f
// REMARK:      @duplicates: affine.for #1 (%i): merged the duplicate
// REMARK:      @duplicates: affine.for #1 (%i): removed the dead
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

// %a equals %b only because %c equals %d, and the other way round. Both pairs merge.
// CHECK-LABEL: func.func @duplicates_through_nested(
// CHECK-NEXT:  %{{.*}} = affine.for %i = 0 to %n iter_args(%a = %x) -> (i64) {
// CHECK-NEXT:    %[[S:.*]] = affine.for %j = 0 to %n iter_args(%c = %a) -> (i64) {
// CHECK-NEXT:      %next = "test.op"(%c, %c)
// CHECK-NEXT:      affine.yield %next : i64
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %[[S]] : i64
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

// -----

// An accumulator that only feeds itself is removed from both loops. Unrelated dead code stays.
// CHECK-LABEL: func.func @dead_cycle(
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

// An scf.while may never end, so it stays, with what its condition needs. The affine.for is
// removed.
// CHECK-LABEL: func.func @may_not_end(
// CHECK-NEXT:  scf.while (%a = %x) : (i64) -> i64 {
// CHECK-NEXT:    %more = arith.cmpi slt, %a, %x
// CHECK-NEXT:    scf.condition(%more) %a
// CHECK:         %next = arith.muli %b, %b
// CHECK-NEXT:    scf.yield %next
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return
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

// An op with unknown control flow, or with an unknown terminator, keeps its operands alive.
// CHECK-LABEL: func.func @unknown(
// CHECK-NEXT:  affine.for %i = 0 to %n iter_args(%a = %x)
// CHECK-NEXT:    "unknown.region"
// CHECK-NEXT:      "unknown.yield"(%a)
// CHECK:       scf.execute_region -> (i64, i64)
// CHECK-NEXT:    "unknown.yield"(%x, %x)
// REMARK:      @unknown: unknown.region #1: left unchanged: no RegionBranchModel describes its control flow
// REMARK:      @unknown: scf.execute_region #1: left unchanged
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

// %same is replaced by %i, which is not a valid symbol, so the affine.apply is lowered.
// CHECK-LABEL: func.func @affine_symbol(
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK:       %next = arith.addi %i, %[[ONE]]
// CHECK-NEXT:  "test.op"(%next)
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
