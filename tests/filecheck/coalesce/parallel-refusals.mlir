// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Parallel loops that are not merged. The second RUN line checks that the IR is unchanged.

// The inner reduction adds its init %x once per row, which a merged loop would not do.
// CHECK:       @init_is_not_the_identity: {{.*}} not merged: a reduction of loop %j does not start from its identity value
func.func @init_is_not_the_identity(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%x) -> i32 {
      scf.reduce(%x : i32) {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        scf.reduce.return %c : i32
      }
    }
    scf.reduce(%row : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  return %total : i32
}

// -----

// The inner loop adds, and the outer loop takes the maximum.
// CHECK:       @two_kinds: {{.*}} not merged: loop %j and loop %i may reduce with different ops
func.func @two_kinds(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
      scf.reduce(%x : i32) {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        scf.reduce.return %c : i32
      }
    }
    scf.reduce(%row : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.maxsi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  return %total : i32
}

// -----

// Merging would change the rounding of a floating-point sum.
// CHECK:       @floats: {{.*}} not merged: merging would regroup addf, which needs fastmath<reassoc>
func.func @floats(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      scf.reduce(%x : f32) {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        scf.reduce.return %c : f32
      }
    }
    scf.reduce(%row : f32) {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      scf.reduce.return %c : f32
    }
  }
  return %total : f32
}

// -----

// A parallel loop merges neither with a sequential loop nor with one whose bounds depend on it.
// CHECK:       @mixed: affine.parallel #1 (%i): not merged: loop %j is sequential; try parallelize or parallel-to-for first
// CHECK:       @mixed: affine.for #2 (%j): not merged: loop %k is parallel; try parallel-to-for first
// CHECK:       @mixed: affine.parallel #3 (%k): not merged: the bounds of loop %l depend on the outer %k
func.func @mixed() {
  affine.parallel (%i) = (0) to (4) {
    affine.for %j = 0 to 4 {
      affine.parallel (%k) = (0) to (4) {
        affine.parallel (%l) = (0) to (%k) {}
      }
    }
  }
  return
}

// -----

// A nest of parallel loops has to be perfect.
// CHECK:       @effect_between: {{.*}} not merged: the nest is imperfect: test.op before loop %j may have side effects
func.func @effect_between() {
  affine.parallel (%i) = (0) to (4) {
    "test.op"() : () -> ()
    affine.parallel (%j) = (0) to (4) {}
  }
  return
}

// -----

// The attribute would no longer have one entry per dimension.
// CHECK:       @mapped: {{.*}} not merged: attribute 'mapping' has an entry for each dimension
func.func @mapped() {
  affine.parallel (%i, %j) = (0, 0) to (4, 8) {} {mapping = ["block", "thread"]}
  return
}

// -----

// Each dimension of this scf.forall is assigned to GPU threads.
// CHECK:       @mapped_forall: scf.forall #1 (%i): not merged: loop %i has a mapping to processors
func.func @mapped_forall() {
  scf.forall (%i, %j) in (2, 4) {} {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  return
}
