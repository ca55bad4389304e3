// RUN: loopxform-opt %s --split-input-file --transform-interpreter -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// The script ops that MLIR has too.

// coalesce merges a nest. The attribute that the script matches need not be on the inner loop.
!op = !transform.any_op
func.func private @use(index)

// CHECK-LABEL: func.func @coalesce(
// CHECK-NEXT:  affine.for %[[IJ:.*]] = 0 to 12 {
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 mod 4))> (%[[IJ]])
// CHECK-NEXT:    func.call @use(%[[J]])
// CHECK-NEXT:  } {merge}
func.func @coalesce() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      func.call @use(%j) : (index) -> ()
    }
  } {merge}
  return
}

// The script stays in the output.
// CHECK: transform.named_sequence @__transform_main
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %merge = transform.structured.match attributes {merge} in %root : (!op) -> !op
    %merged = transform.loop.coalesce %merge : (!op) -> !op
    transform.yield
  }
}

// -----

// unroll by 1 does nothing. In a handle to two nested loops, the inner one is unrolled first.
!op = !transform.any_op
func.func private @use(index)

// CHECK-LABEL: func.func @unroll(
// CHECK-NEXT:  affine.for %{{.*}} = 0 to 8 step 2 {
// CHECK-NEXT:    %[[J0:.*]] = arith.constant 0 : index
// CHECK-NEXT:    %[[J1:.*]] = arith.constant 1 : index
// CHECK-NEXT:    func.call @use(%[[J0]])
// CHECK-NEXT:    func.call @use(%[[J1]])
// CHECK-NEXT:    %[[J2:.*]] = arith.constant 0 : index
// CHECK-NEXT:    %[[J3:.*]] = arith.constant 1 : index
// CHECK-NEXT:    func.call @use(%[[J2]])
// CHECK-NEXT:    func.call @use(%[[J3]])
// CHECK-NEXT:  } {unroll, once}
func.func @unroll() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 2 {
      func.call @use(%j) : (index) -> ()
    } {unroll}
  } {unroll, once}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %once = transform.structured.match attributes {once} in %root : (!op) -> !op
    transform.loop.unroll %once {factor = 1} : !op
    %unroll = transform.structured.match attributes {unroll} in %root : (!op) -> !op
    transform.loop.unroll %unroll {factor = 2} : !op
    transform.yield
  }
}

// -----

// unroll_and_jam jams a nest, and just unrolls a loop that contains no other loop.
!op = !transform.any_op

// CHECK-LABEL: func.func @jam(
// CHECK-NEXT:  affine.for %[[I:.*]] = 0 to 8 step 2 {
// CHECK-NEXT:    %[[I1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%[[I]])
// CHECK-NEXT:    affine.for %[[J:.*]] = 0 to 8 {
// CHECK-NEXT:      affine.store %x, %m[%[[I]], %[[J]]]
// CHECK-NEXT:      affine.store %x, %m[%[[I1]], %[[J]]]
// CHECK-NEXT:    }
// CHECK-NEXT:  } {jam}
// CHECK-NEXT:  affine.for %[[K:.*]] = 0 to 8 step 2 {
// CHECK-NEXT:    affine.store %x, %m[%[[K]], 0]
// CHECK-NEXT:    %[[K1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%[[K]])
// CHECK-NEXT:    affine.store %x, %m[%[[K1]], 0]
// CHECK-NEXT:  } {jam}
func.func @jam(%m: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %x, %m[%i, %j] : memref<8x8xf32>
    }
  } {jam}
  affine.for %k = 0 to 8 {
    affine.store %x, %m[%k, 0] : memref<8x8xf32>
  } {jam}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %jam = transform.structured.match attributes {jam} in %root : (!op) -> !op
    transform.loop.unroll_and_jam %jam {factor = 2} : !op
    transform.yield
  }
}

// -----

// peel splits off the partial last iteration, and returns the main loop and the remainder.
!op = !transform.any_op
!for = !transform.op<"scf.for">
func.func private @use(index)

// CHECK-LABEL: func.func @peel(
// CHECK:       %[[REM:.*]] = arith.remsi %n, %c4
// CHECK-NEXT:  %[[SPLIT:.*]] = arith.subi %n, %[[REM]]
// CHECK-NEXT:  scf.for %[[I:.*]] = %c0 to %[[SPLIT]] step %c4 {
// CHECK-NEXT:    func.call @use(%[[I]])
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %[[REST:.*]] = %[[SPLIT]] to %n step %c4 {
// CHECK-NEXT:    func.call @use(%[[REST]])
// CHECK-NEXT:  }
func.func @peel(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    func.call @use(%i) : (index) -> ()
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !for
    %main, %rest = transform.loop.peel %loop : (!for) -> (!op, !op)
    // REMARK:      remark: @peel: scf.for #1 (%i): main
    transform.debug.emit_remark_at %main, "main" : !op
    // REMARK-NEXT: remark: @peel: scf.for #2 (%i_rest): rest
    transform.debug.emit_remark_at %rest, "rest" : !op
    transform.yield
  }
}

// -----

// peel_front splits off the first iteration, under a guard because the loop may be empty.
!op = !transform.any_op
!for = !transform.op<"scf.for">
func.func private @use(index)

// CHECK-LABEL: func.func @peel_front(
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT:  scf.if %[[RUNS]] {
// CHECK-NEXT:    func.call @use(%c0)
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %[[I:.*]] = %c4 to %n step %c4 {
// CHECK-NEXT:    func.call @use(%[[I]])
// CHECK-NEXT:  }
func.func @peel_front(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    func.call @use(%i) : (index) -> ()
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %any = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %loop = transform.cast %any : !op to !for
    %others, %first = transform.loop.peel %loop {peel_front = true} : (!for) -> (!op, !op)
    transform.yield
  }
}

// -----

// fuse_sibling works if the target comes second, a loop is between the two, and their tags differ.
!op = !transform.any_op

// CHECK-LABEL: func.func @fuse(
// CHECK-NEXT:  affine.for %between = 0 to 8 {
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %[[I:.*]] = 0 to 8 {
// CHECK-NEXT:    affine.store %x, %m[%[[I]]]
// CHECK-NEXT:    affine.load %m[%[[I]]]
// CHECK-NEXT:  } {source}
// CHECK-NEXT:  func.return
func.func @fuse(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i] : memref<8xf32>
  } {source}
  affine.for %between = 0 to 8 {
  }
  affine.for %j = 0 to 8 {
    %y = affine.load %m[%j] : memref<8xf32>
  } {target}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    %target = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.foreach %target, %source : !op, !op {
    ^bb0(%t: !op, %s: !op):
      %fused = transform.loop.fuse_sibling %t into %s : (!op, !op) -> !op
    }
    transform.yield
  }
}

// -----

// promote_if_one_iteration inlines the loops that have one iteration, and leaves the others.
!op = !transform.any_op
func.func private @use(index)

// CHECK-LABEL: func.func @promote(
// CHECK-NEXT:  %[[I:.*]] = arith.constant 3 : index
// CHECK-NEXT:  func.call @use(%[[I]])
// CHECK-NEXT:  %[[K:.*]] = arith.constant 5 : index
// CHECK-NEXT:  func.call @use(%[[K]])
// CHECK-NEXT:  affine.for %two = 0 to 2 {
// CHECK-NEXT:    func.call @use(%two)
func.func @promote() {
  affine.for %i = 3 to 4 {
    func.call @use(%i) : (index) -> ()
  }
  affine.parallel (%j, %k) = (0, 5) to (1, 6) {
    func.call @use(%k) : (index) -> ()
  }
  affine.for %two = 0 to 2 {
    func.call @use(%two) : (index) -> ()
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loops = transform.structured.match interface{LoopLikeInterface} in %root : (!op) -> !op
    transform.loop.promote_if_one_iteration %loops : !op
    transform.yield
  }
}

// -----

// forall_to_for returns the loops outermost first, so unrolling the second result removes %j.
!op = !transform.any_op
func.func private @use(index)

// CHECK-LABEL: func.func @forall_to_for(
// CHECK:       %[[C0:.*]] = arith.constant 0 : index
// CHECK:       %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  scf.for %i = %[[C0]] to %n step %[[C1]] {
// CHECK-NEXT:    func.call @use(%[[C0]])
// CHECK-NEXT:    func.call @use(%[[C1]])
// CHECK-NEXT:  }
func.func @forall_to_for(%n: index) {
  scf.forall (%i, %j) in (%n, 2) {
    func.call @use(%j) : (index) -> ()
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %forall = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    %i, %j = transform.loop.forall_to_for %forall : (!op) -> (!op, !op)
    transform.loop.unroll %j {factor = 2} : !op
    transform.yield
  }
}

// -----

// forall_to_parallel makes an scf.parallel over the same range.
!op = !transform.any_op
func.func private @use(index)

// CHECK-LABEL: func.func @forall_to_parallel(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  "scf.parallel"(%[[C0]], %n, %[[C1]])
// CHECK-NEXT:  ^bb0(%[[K:.*]]: index):
// CHECK-NEXT:    func.call @use(%[[K]])
func.func @forall_to_parallel(%n: index) {
  scf.forall (%k) in (%n) {
    func.call @use(%k) : (index) -> ()
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %forall = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    %parallel = transform.loop.forall_to_parallel %forall : (!op) -> !op
    transform.yield
  }
}

// -----

// parallel_for_to_nested_fors makes one scf.for per dimension.
!op = !transform.any_op
func.func private @use(index)

// CHECK-LABEL: func.func @nested_fors(
// CHECK:       scf.for %p = %c1 to %m step %c1 {
// CHECK-NEXT:    scf.for %[[Q:.*]] = %c1 to %n step %c1 {
// CHECK-NEXT:      func.call @use(%[[Q]])
func.func @nested_fors(%m: index, %n: index) {
  %c1 = arith.constant 1 : index
  scf.parallel (%p, %q) = (%c1, %c1) to (%m, %n) step (%c1, %c1) {
    func.call @use(%q) : (index) -> ()
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %parallel = transform.structured.match ops{["scf.parallel"]} in %root : (!op) -> !op
    %outer = transform.loop.parallel_for_to_nested_fors %parallel : (!op) -> !op
    transform.yield
  }
}

// -----

// apply_registered_pass runs xDSL's passes, ours and MLIR's names, on only the matched function.
!op = !transform.any_op
func.func private @use(index)

// CHECK-LABEL: func.func @passes(
// CHECK-NEXT:  %a = arith.addi
// CHECK-NEXT:  affine.for %[[TILE:.*]] = 0 to 8 step 4 {
// CHECK-NEXT:    affine.for %[[I:.*]] = affine_map<(d0) -> (d0)>(%[[TILE]]) to affine_map<(d0) -> ((d0 + 4))>(%[[TILE]]) step 2 {
// CHECK-NEXT:      func.call @use(%[[I]])
// CHECK-NEXT:      %[[I1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%[[I]])
// CHECK-NEXT:      func.call @use(%[[I1]])
// CHECK:       func.return %a, %a
func.func @passes(%n: index) -> (index, index) {
  %a = arith.addi %n, %n : index
  %b = arith.addi %n, %n : index
  affine.for %i = 0 to 8 {
    func.call @use(%i) : (index) -> ()
  }
  return %a, %b : index, index
}

// CHECK-LABEL: func.func @untouched(
// CHECK-NEXT:  %a = arith.addi
// CHECK-NEXT:  %b = arith.addi
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK:       func.return %a, %b
func.func @untouched(%n: index) -> (index, index) {
  %a = arith.addi %n, %n : index
  %b = arith.addi %n, %n : index
  affine.for %i = 0 to 8 {
    func.call @use(%i) : (index) -> ()
  }
  return %a, %b : index, index
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %passes = transform.structured.match attributes {sym_name = "passes"} in %root : (!op) -> !op
    %clean = transform.apply_registered_pass "cse" to %passes : (!op) -> !op
    %tiled = transform.apply_registered_pass "tile" with options = {sizes = [4]} to %clean : (!op) -> !op
    %unrolled = transform.apply_registered_pass "affine-loop-unroll" with options = {"unroll-factor" = 2} to %tiled : (!op) -> !op
    transform.yield
  }
}
