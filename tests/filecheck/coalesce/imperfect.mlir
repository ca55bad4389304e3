// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{imperfect=true verify-each=true}' | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{imperfect=true remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: %if mlir %{ xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{imperfect=true}' | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// The load runs on the first trip of the reduction, and the store on its last.
// CHECK-LABEL: @matmul
// CHECK:       %[[POISON:.*]] = ub.poison : f32
// CHECK:       affine.for %{{.*}} = 0 to 120 iter_args(%acc = %[[POISON]]) -> (f32) {
// CHECK-NOT:   affine.for
// CHECK:         %[[FIRST:.*]] = arith.cmpi eq
// CHECK-NEXT:    %[[ACC:.*]] = scf.if %[[FIRST]] -> (f32) {
// CHECK-NEXT:      %init = affine.load %c[%i, %j]
// CHECK-NEXT:      scf.yield %init
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %acc
// CHECK:         %next = arith.addf %[[ACC]]
// CHECK-NEXT:    %[[LAST:.*]] = arith.cmpi eq
// CHECK-NEXT:    scf.if %[[LAST]] {
// CHECK-NEXT:      affine.store %next, %c[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %next
// REMARK: @matmul: affine.for #1 (%i): merged 3 loops
func.func @matmul(%a: memref<4x6xf32>, %b: memref<6x5xf32>, %c: memref<4x5xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 5 {
      %init = affine.load %c[%i, %j] : memref<4x5xf32>
      %sum = affine.for %k = 0 to 6 iter_args(%acc = %init) -> (f32) {
        %x = affine.load %a[%i, %k] : memref<4x6xf32>
        %y = affine.load %b[%k, %j] : memref<6x5xf32>
        %p = arith.mulf %x, %y : f32
        %next = arith.addf %acc, %p : f32
        affine.yield %next : f32
      }
      affine.store %sum, %c[%i, %j] : memref<4x5xf32>
    }
  }
  func.return
}

// -----

// Only the result of the effect is carried. A division stays behind the effect that precedes it.
// An inner loop that may be empty takes one trip, with its body guarded.
// CHECK-LABEL: @recomputed
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK:       arith.select %[[RUNS]], %n, %c1
// CHECK:       iter_args(%{{.*}} = %{{.*}}) -> (index) {
// CHECK:         %[[E:.*]] = scf.if %{{.*}} -> (index) {
// CHECK-NEXT:      memref.load
// CHECK-NEXT:      scf.yield
// CHECK:         %twice = arith.addi %[[E]], %[[E]]
// CHECK-NEXT:    %share = arith.divsi %i, %n
// CHECK-NEXT:    scf.if %[[RUNS]] {
// CHECK-NEXT:      "test.op"(%twice, %share)
func.func @recomputed(%n: index, %m: memref<index>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %e = memref.load %m[] : memref<index>
    %twice = arith.addi %e, %e : index
    %share = arith.divsi %i, %n : index
    scf.for %j = %c0 to %n step %c1 {
      "test.op"(%twice, %share) : (index, index) -> ()
    }
  }
  func.return
}

// -----

// The outer value is a slot of its own, updated on the last trip. Both have a real start.
// CHECK-LABEL: @captured
// CHECK:       affine.for %{{.*}} = 0 to 12 iter_args(%a = %x, %b = %x) -> (i64, i64) {
// CHECK:         %[[B:.*]] = arith.select %{{.*}}, %a, %b
// CHECK-NEXT:    %next = arith.addi %[[B]], %a
// CHECK:         %[[A:.*]] = arith.select %{{.*}}, %next, %a
// CHECK-NEXT:    affine.yield %[[A]], %next
func.func @captured(%x: i64) -> i64 {
  %r = affine.for %i = 0 to 3 iter_args(%a = %x) -> (i64) {
    %s = affine.for %j = 0 to 4 iter_args(%b = %a) -> (i64) {
      %next = arith.addi %b, %a : i64
      affine.yield %next : i64
    }
    affine.yield %s : i64
  }
  func.return %r : i64
}

// -----

// With one inner trip, or none, constants settle every guard.
// CHECK-LABEL: @settled
// CHECK-NEXT:  affine.for %i_j_k = 0 to 3 {
// CHECK-NEXT:    "test.op"(%i_j_k) {before}
// CHECK-NEXT:    "test.op"() {once}
// CHECK-NEXT:    "test.op"() {after}
// CHECK-NEXT:  }
func.func @settled() {
  affine.for %i = 0 to 3 {
    "test.op"(%i) {before} : (index) -> ()
    affine.for %j = 0 to 1 {
      "test.op"() {once} : () -> ()
      affine.for %k = 5 to 2 {
        "test.op"() {never} : () -> ()
      }
    }
    "test.op"() {after} : () -> ()
  }
  func.return
}

// -----

// REMARK: @stack: {{.*}} not merged: the memref.alloca ahead of loop %j may have to outlive its iteration
func.func @stack(%x: f32) {
  affine.for %i = 0 to 3 {
    %cell = memref.alloca() : memref<f32>
    affine.for %j = 0 to 4 {
      affine.store %x, %cell[] : memref<f32>
    }
  }
  func.return
}

// -----

// REMARK: @hinted: {{.*}} not merged: the nest is imperfect: {{.*}} (imperfect=true does not apply with attribute 'parallel')
func.func @hinted() {
  affine.for %i = 0 to 3 {
    "test.op"() : () -> ()
    affine.for %j = 0 to 4 {
    } {parallel}
  } {parallel}
  func.return
}

// -----

// Memory that is done with ahead of the inner loop is no obstacle, before or after lowering.
// REMARK: @local_stack: {{.*}} merged 2 loops
func.func @local_stack(%v: vector<2xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %cell = memref.alloca() : memref<8xf32>
    affine.vector_store %v, %cell[%i] : memref<8xf32>, vector<2xf32>
    affine.for %j = 0 to 4 {
    }
  }
  func.return
}

// -----

// A division in a loop that may never be reached is guarded, and not recomputed.
// CHECK-LABEL: @unreached_division
// CHECK:       memref.store
// CHECK:       scf.if %{{.*}} -> (index) {
// CHECK-NEXT:    arith.divsi %i, %n
func.func @unreached_division(%n: index, %m: memref<index>) {
  affine.for %i = 0 to 3 {
    memref.store %n, %m[] : memref<index>
    affine.for %j = 0 to %n {
      %share = arith.divsi %i, %n : index
      affine.for %k = 0 to 2 {
        "test.op"(%share) : (index) -> ()
      }
    }
  }
  func.return
}

// -----

// REMARK: @must_stay_affine: {{.*}} not merged: affine ops in the band may have to be lowered, but affine.prefetch has no lowering
// REMARK: @must_stay_affine: {{.*}} not merged: the new loop cannot be affine, but affine.prefetch has no lowering
func.func @must_stay_affine(%m: memref<?xf32>, %n: index) {
  affine.for %i = 0 to 4 {
    "test.op"() : () -> ()
    affine.for %j = 0 to 4 {
      "affine.prefetch"(%m, %j) <{isDataCache = true, isWrite = false, localityHint = 3 : i32, map = affine_map<(d0) -> (d0)>}> : (memref<?xf32>, index) -> ()
    }
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 4 {
      "affine.prefetch"(%m, %j) <{isDataCache = true, isWrite = false, localityHint = 3 : i32, map = affine_map<(d0) -> (d0)>}> : (memref<?xf32>, index) -> ()
    }
  }
  func.return
}

// -----

// An op that may end the program guards the bounds after it, at any depth. Constants need no
// guard, nor does a bound that an outer loop has used; but a bound is not known to be a good step.
// CHECK-LABEL: @guarded
// REMARK: @guarded: scf.for #1 (%a): not merged: cf.assert may not return, and the bounds of loop %b come after it
// REMARK: @guarded: scf.for #3 (%c): merged 2 loops; stopped there: test.op may not return, and the bounds of loop %e come
// REMARK: @guarded: scf.for #6 (%f): not merged: scf.while may not return
// REMARK: @guarded: scf.for #9 (%h): not merged: test.op may not return
func.func @guarded(%ok: i1, %n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %a = %c0 to %n step %c1 {
    cf.assert %ok, "bad size"
    scf.for %b = %c0 to %m step %c1 {
    }
  }
  scf.for %c = %c0 to %n step %c1 {
    "test.op"() : () -> ()
    scf.for %d = %c1 to %n step %c1 {
      scf.for %e = %c0 to %m step %c1 {
        "test.op"(%e) : (index) -> ()
      }
    }
  }
  scf.for %f = %c0 to %n step %c1 {
    scf.while () : () -> () {
      scf.condition(%ok)
    } do {
      scf.yield
    }
    scf.for %g = %c0 to %m step %c1 {
    }
  }
  scf.for %h = %n to %m step %c1 {
    "test.op"() : () -> ()
    scf.for %i = %c0 to %m step %n {
    }
  }
  func.return
}
