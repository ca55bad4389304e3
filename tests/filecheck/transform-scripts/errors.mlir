// RUN: loopxform-opt %s --split-input-file --verify-diagnostics -p loop-transform-interpreter

// The entry point is missing.
// expected-error @unknown {{the input has no transform.named_sequence @__transform_main; use entry-point to choose one of @other}}
transform.named_sequence @other() {
  transform.yield
}

// -----

// The entry point must take the module as its argument.
// expected-error @below {{transform.named_sequence: an entry point needs a body, and one argument}}
transform.named_sequence @__transform_main() {
  transform.yield
}

// -----

// A refusal is an error that names the loop and the reason.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %outer = transform.structured.match attributes {outer} in %root : (!op) -> !op
  // expected-error-re @below {{transform.loop.interchange: @f: affine.for #1 (%i){{.*}}: test.op}}
  transform.loop.interchange %outer {order = [1, 0]} : (!op) -> ()
  transform.yield
}

// -----

// A refusal of two loops names both.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
  }
  affine.for %j = 0 to 9 {
  }
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %loops = transform.structured.match interface{LoopLikeInterface} in %root : (!op) -> !op
  %a, %b = transform.split_handle %loops : (!op) -> (!op, !op)
  // expected-error-re @below {{transform.loop.fuse_sibling: @f: affine.for #1 (%i){{.*}} and @f: affine.for #2 (%j){{.*}}: no loop with the same bounds and step}}
  transform.loop.fuse_sibling %b into %a : (!op, !op) -> !op
  transform.yield
}

// -----

// An attribute that the script does not match by may have a meaning, so it prevents coalescing.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %loops = transform.structured.match interface{LoopLikeInterface} in %root : (!op) -> !op
  %j, %i = transform.split_handle %loops : (!op) -> (!op, !op)
  // expected-error-re @below {{transform.loop.coalesce: {{.*}} have different attributes}}
  transform.loop.coalesce %i : (!op) -> !op
  transform.yield
}

// -----

// A handle cannot be used after it is consumed.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  transform.loop.unroll %inner {factor = 2} : !op
  // expected-error-re @below {{transform.loop.unroll: %inner was consumed by transform.loop.unroll at {{.*}}errors.mlir:{{[0-9]+}}:3}}
  transform.loop.unroll %inner {factor = 2} : !op
  transform.yield
}

// -----

// Consuming a handle invalidates the other handles to the same op.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  %same = transform.cast %inner : !op to !op
  transform.loop.unroll %inner {factor = 2} : !op
  // expected-error @below {{transform.loop.unroll: %same points to an op that was consumed}}
  transform.loop.unroll %same {factor = 2} : !op
  transform.yield
}

// -----

// Consuming a handle invalidates the handles to the ops inside its op.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %outer = transform.structured.match attributes {outer} in %root : (!op) -> !op
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  transform.loop.unroll %outer {factor = 2} : !op
  // expected-error @below {{transform.loop.unroll: %inner points to an op inside one that was consumed}}
  transform.loop.unroll %inner {factor = 2} : !op
  transform.yield
}

// -----

// A pass consumes its target.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  transform.apply_registered_pass "cse" to %root : (!op) -> !op
  // expected-error @below {{transform.loop.unroll: %inner points to an op inside one that was consumed by transform.apply_registered_pass}}
  transform.loop.unroll %inner {factor = 2} : !op
  transform.yield
}

// -----

// A consumed handle must not list a loop twice.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %ends = transform.structured.match ops{["test.op", "affine.yield"]} in %root : (!op) -> !op
  %loops = transform.get_parent_op %ends : (!op) -> !op
  // expected-error-re @below {{transform.loop.unroll: it would consume @f: affine.for #2 (%j){{.*}} twice}}
  transform.loop.unroll %loops {factor = 2} : !op
  transform.yield
}

// -----

// A consumed handle must not list an outer loop before its inner loop.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %outer = transform.structured.match attributes {outer} in %root : (!op) -> !op
  %both = transform.loop.tile %outer {sizes = [2]} : (!op) -> !op
  // expected-error-re @below {{transform.loop.unroll: it would consume {{.*}} after an op that contains it}}
  transform.loop.unroll %both {factor = 2} : !op
  transform.yield
}

// -----

// An op that loopxform can parse but not run is an error, even if it is never reached.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  %loops = transform.structured.match interface{LoopLikeInterface} in %root : (!op) -> !op
  transform.foreach %loops : !op {
  ^bb0(%loop: !op):
    // expected-error @below {{transform.scf.take_assumed_branch: loopxform does not run this op}}
    transform.scf.take_assumed_branch %loop : (!op) -> ()
  }
  transform.yield
}

// -----

// A loop op needs a handle to loops.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  // expected-error-re @below {{transform.loop.unroll: {{.*}}: it is not a loop}}
  transform.loop.unroll %root {factor = 2} : !op
  transform.yield
}

// -----

// A typed handle can point only to ops of that name.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  // expected-error @below {{transform.cast: a handle of type !transform.op<"scf.for"> cannot point to builtin.module}}
  transform.cast %root : !op to !transform.op<"scf.for">
  transform.yield
}

// -----

// A required attribute is missing.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  // expected-error @below {{transform.loop.unroll: it needs the attribute 'factor'}}
  transform.loop.unroll %inner : !op
  transform.yield
}

// -----

// An attribute has the wrong type.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  // expected-error @below {{transform.loop.tile: 'sizes' must be a list of integers}}
  transform.loop.tile %inner {sizes = 4} : (!op) -> ()
  transform.yield
}

// -----

// An attribute is out of range.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  // expected-error-re @below {{transform.loop.unroll: {{.*}}must be a positive integer}}
  transform.loop.unroll %inner {factor = 0} : !op
  transform.yield
}

// -----

// The op has fewer results than it always returns.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  // expected-error @below {{transform.loop.peel: it needs 2 results, but has 1}}
  transform.loop.peel %root : (!op) -> !op
  transform.yield
}

// -----

// The op has more results than the loops that it makes.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  // expected-error @below {{transform.loop.tile: it has 3 results, but makes 2 loops}}
  transform.loop.tile %inner {sizes = [2]} : (!op) -> (!op, !op, !op)
  transform.yield
}

// -----

// The op has fewer results than the loops that it makes.
!op = !transform.any_op
func.func @f() {
  scf.forall (%i, %j) in (4, 4) {
  }
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %loops = transform.structured.match interface{LoopLikeInterface} in %root : (!op) -> !op
  // expected-error @below {{transform.loop.forall_to_for: it has 1 result, but makes 2 loops}}
  transform.loop.forall_to_for %loops : (!op) -> !op
  transform.yield
}

// -----

// The loop is of the wrong kind for the op.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  // expected-error @below {{transform.loop.forall_to_parallel: it needs an scf.forall, but got affine.for}}
  transform.loop.forall_to_parallel %inner : (!op) -> !op
  transform.yield
}

// -----

// The handle points to several ops where one is needed.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %loops = transform.structured.match interface{LoopLikeInterface} in %root : (!op) -> !op
  // expected-error @below {{transform.structured.match: it needs a handle to one op, but got 2 ops}}
  transform.structured.match in %loops : (!op) -> !op
  transform.yield
}

// -----

// The module has no parent.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  // expected-error-re @below {{transform.get_parent_op: {{.*}} has no such parent}}
  transform.get_parent_op %root : (!op) -> !op
  transform.yield
}

// -----

// Only one interface can be matched.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  // expected-error @below {{transform.structured.match: the only interface that can be matched is LoopLikeInterface}}
  %ops = transform.structured.match interface{TilingInterface} in %root : (!op) -> !op
  transform.yield
}

// -----

// The pass is unknown.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  // expected-error @below {{transform.apply_registered_pass: unknown pass 'unrol'}}
  transform.apply_registered_pass "unrol" to %root : (!op) -> !op
  transform.yield
}

// -----

// The pass has no such option.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  // expected-error @below {{transform.apply_registered_pass: unroll has no option 'by'}}
  transform.apply_registered_pass "unroll" with options = {by = 2} to %root : (!op) -> !op
  transform.yield
}

// -----

// A pass cannot run on a loop.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      "test.op"() : () -> ()
    } {inner}
  } {outer}
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  // expected-error @below {{transform.apply_registered_pass: a pass runs on a module or a function}}
  transform.apply_registered_pass "cse" to %inner : (!op) -> !op
  transform.yield
}

// -----

// A handle to an op that was not consumed, but was replaced as a side effect, cannot be used.
!op = !transform.any_op
func.func @f(%n: index, %m: memref<?xf32>) {
  affine.for %outer = 0 to 8 {
    %end = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
      affine.yield %n : index
    } {inner}
    %x = affine.load %m[symbol(%end)] : memref<?xf32>
  }
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %load = transform.structured.match ops{["affine.load"]} in %root : (!op) -> !op
  %inner = transform.structured.match attributes {inner} in %root : (!op) -> !op
  transform.loop.unroll %inner {factor = 2} : !op
  // expected-error @below {{transform.get_parent_op: %load points to affine.load, which an earlier step replaced}}
  transform.get_parent_op %load : (!op) -> !op
  transform.yield
}

// -----

// foreach needs handles of equal length.
!op = !transform.any_op
transform.named_sequence @__transform_main(%root: !op) {
  %none = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{transform.foreach: its handles point to different numbers of ops}}
  transform.foreach %root, %none : !op, !op {
  ^bb0(%a: !op, %b: !op):
  }
  transform.yield
}

// -----

// fuse_sibling needs two loops in the same block.
!op = !transform.any_op
func.func @f() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
    }
  }
  return
}
transform.named_sequence @__transform_main(%root: !op) {
  %loops = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
  %j, %i = transform.split_handle %loops : (!op) -> (!op, !op)
  // expected-error @below {{transform.loop.fuse_sibling: the two loops are not in one block}}
  transform.loop.fuse_sibling %j into %i : (!op, !op) -> !op
  transform.yield
}
