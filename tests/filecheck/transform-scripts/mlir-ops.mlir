// RUN: loopxform-opt %s --transform-interpreter -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

!op = !transform.any_op
!for = !transform.op<"scf.for">

func.func private @use(index)

// The attribute that the script matches is a tag, and need not be on the inner loop.
// CHECK-LABEL: @coalesce
// CHECK-NEXT:  affine.for %i_j = 0 to 12
// CHECK:       } {merge}
func.func @coalesce() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      func.call @use(%j) : (index) -> ()
    }
  } {merge}
  return
}

// A factor of 1 does nothing, and an inner loop is unrolled ahead of the one around it.
// CHECK-LABEL: @unroll
// CHECK:       affine.for %i = 0 to 8 step 2
// CHECK-NOT:   affine.for
// CHECK-COUNT-4: func.call
// CHECK-NOT:   func.call
func.func @unroll() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 2 {
      func.call @use(%j) : (index) -> ()
    } {unroll}
  } {unroll, once}
  return
}

// With no loop to jam, it unrolls.
// CHECK-LABEL: @jam
// CHECK-NEXT:  affine.for %i = 0 to 8 step 2
// CHECK:       affine.for %j = 0 to 8 {
// CHECK-COUNT-2: affine.store
// CHECK:       affine.for %k = 0 to 8 step 2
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

// The partial step, and the first trip.
// CHECK-LABEL: @peel
// CHECK:       scf.for %i = %c0 to %{{.*}} step %c4
// CHECK-NEXT:    func.call
// CHECK-NEXT:  }
// CHECK:       scf.for %i_rest
// CHECK:       scf.if
// CHECK-NEXT:    func.call @use(%c0)
// CHECK:       scf.for %j
// REMARK:      remark: @peel: scf.for #1 (%i): main
// REMARK-NEXT: remark: @peel: scf.for #2 (%i_rest): rest
func.func @peel(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    func.call @use(%i) : (index) -> ()
  } {back}
  scf.for %j = %c0 to %n step %c4 {
    func.call @use(%j) : (index) -> ()
  } {front}
  return
}

// The target comes second, and a loop stands between the two. Their tags differ.
// CHECK-LABEL: @fuse
// CHECK-NEXT:  affine.for %between
// CHECK:       affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.store
// CHECK-NEXT:    affine.load
// CHECK-NEXT:  } {source}
// CHECK-NEXT:  return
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

// CHECK-LABEL: @promote
// CHECK-NOT:   affine.{{for|parallel}}
// CHECK-COUNT-2: func.call
// CHECK-NEXT:  affine.for %two = 0 to 2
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

// The second result of forall_to_for is the inner loop.
// CHECK-LABEL: @parallel
// CHECK:       scf.for %i
// CHECK-NOT:   scf.for
// CHECK-COUNT-2: func.call
// CHECK:       "scf.parallel"
// CHECK:       scf.for %p
// CHECK-NEXT:  scf.for %q
func.func @parallel(%n: index) {
  %c1 = arith.constant 1 : index
  scf.forall (%i, %j) in (%n, 2) {
    func.call @use(%j) : (index) -> ()
  }
  scf.forall (%k) in (%n) {
    func.call @use(%k) : (index) -> ()
  }
  scf.parallel (%p, %q) = (%c1, %c1) to (%n, %n) step (%c1, %c1) {
    func.call @use(%q) : (index) -> ()
  }
  return
}

// One of xDSL's passes, one of ours, and one by MLIR's name, each on one function.
// CHECK-LABEL: @passes
// CHECK-NEXT:  %a = arith.addi
// CHECK-NEXT:  affine.for %i_tile = 0 to 8 step 4
// CHECK-NEXT:    affine.for %i = {{.*}} step 2
// CHECK:       return %a, %a
func.func @passes(%n: index) -> (index, index) {
  %a = arith.addi %n, %n : index
  %b = arith.addi %n, %n : index
  affine.for %i = 0 to 8 {
    func.call @use(%i) : (index) -> ()
  }
  return %a, %b : index, index
}

// CHECK-LABEL: @untouched
// CHECK-NEXT:  %a = arith.addi
// CHECK-NEXT:  %b = arith.addi
// CHECK-NEXT:  affine.for %i = 0 to 8 {
func.func @untouched(%n: index) -> (index, index) {
  %a = arith.addi %n, %n : index
  %b = arith.addi %n, %n : index
  affine.for %i = 0 to 8 {
    func.call @use(%i) : (index) -> ()
  }
  return %a, %b : index, index
}

// CHECK: transform.named_sequence @__transform_main
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %merge = transform.structured.match attributes {merge} in %root : (!op) -> !op
    %merged = transform.loop.coalesce %merge : (!op) -> !op

    %once = transform.structured.match attributes {once} in %root : (!op) -> !op
    transform.loop.unroll %once {factor = 1} : !op
    %unroll = transform.structured.match attributes {unroll} in %root : (!op) -> !op
    transform.loop.unroll %unroll {factor = 2} : !op

    %jam = transform.structured.match attributes {jam} in %root : (!op) -> !op
    transform.loop.unroll_and_jam %jam {factor = 2} : !op

    %back = transform.structured.match attributes {back} in %root : (!op) -> !for
    %main, %rest = transform.loop.peel %back : (!for) -> (!op, !op)
    transform.debug.emit_remark_at %main, "main" : !op
    transform.debug.emit_remark_at %rest, "rest" : !op
    %front = transform.structured.match attributes {front} in %root : (!op) -> !op
    %cast = transform.cast %front : !op to !for
    %others, %first = transform.loop.peel %cast {peel_front = true} : (!for) -> (!op, !op)

    %source = transform.structured.match attributes {source} in %root : (!op) -> !op
    %target = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.foreach %target, %source : !op, !op {
    ^bb0(%t: !op, %s: !op):
      %fused = transform.loop.fuse_sibling %t into %s : (!op, !op) -> !op
    }

    %promote = transform.structured.match attributes {sym_name = "promote"} in %root : (!op) -> !op
    %loops = transform.structured.match interface{LoopLikeInterface} in %promote : (!op) -> !op
    transform.loop.promote_if_one_iteration %loops : !op

    %parallel = transform.structured.match ops{["scf.parallel"]} in %root : (!op) -> !op
    %outer = transform.loop.parallel_for_to_nested_fors %parallel : (!op) -> !op
    %foralls = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    %forall:2 = transform.split_handle %foralls : (!op) -> (!op, !op)
    %i, %j = transform.loop.forall_to_for %forall#0 : (!op) -> (!op, !op)
    transform.loop.unroll %j {factor = 2} : !op
    %k = transform.loop.forall_to_parallel %forall#1 : (!op) -> !op

    %passes = transform.structured.match attributes {sym_name = "passes"} in %root : (!op) -> !op
    %clean = transform.apply_registered_pass "cse" to %passes : (!op) -> !op
    %tiled = transform.apply_registered_pass "tile" with options = {sizes = [4]} to %clean : (!op) -> !op
    %unrolled = transform.apply_registered_pass "affine-loop-unroll" with options = {"unroll-factor" = 2} to %tiled : (!op) -> !op
    transform.yield
  }
}
