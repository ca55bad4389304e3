// RUN: xdsl-opt %s --split-input-file -p 'coalesce{indices=count verify-each=true}' | FileCheck %s
// RUN: xdsl-opt %s --split-input-file -p 'coalesce{indices=count remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: xdsl-opt %s --split-input-file -p 'coalesce{indices=count imperfect=true}' | FileCheck %s --check-prefix=IMPERFECT

// The inner counter wraps into the outer one, on a branch. The band leaves the affine dialect.
// CHECK-LABEL: @odometer
// CHECK:       scf.for %{{.*}} iter_args(%i = %{{.*}}, %j = %[[START:.*]]) -> (index, index) {
// CHECK-NEXT:    %[[J:.*]] = arith.addi %j
// CHECK-NEXT:    %[[WRAPS:.*]] = arith.cmpi eq, %[[J]]
// CHECK-NEXT:    scf.if %[[WRAPS]] -> (index, index) {
// CHECK-NEXT:      %[[I:.*]] = arith.addi %i
// CHECK-NEXT:      scf.yield %[[I]], %[[START]]
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %i, %[[J]]
// CHECK-NEXT:    }
// CHECK-NEXT:    memref.store %x, %m[%i, %j]
// REMARK: @odometer: {{.*}} merged 2 loops into an scf.for, which leaves the affine dialect
func.func @odometer(%m: memref<4x9xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 2 to 9 step 3 {
      affine.store %x, %m[%i, %j] : memref<4x9xf32>
    }
  }
  func.return
}

// -----

// An unused outer index gets no counter.
// CHECK-LABEL: @inner_only
// CHECK:       iter_args(%j = %{{.*}}) -> (index) {
// CHECK:         arith.select
func.func @inner_only() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 9 {
      "test.op"(%j) : (index) -> ()
    }
  }
  func.return
}

// -----

// REMARK: @hinted: {{.*}} not merged: indices=count adds dependences that attribute 'parallel' may forbid
func.func @hinted() {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
    } {parallel}
  } {parallel}
  func.return
}

// -----

// An empty inner loop still takes a trip, so its counter must not start from a poison bound.
// IMPERFECT-LABEL: @unreached
// IMPERFECT:       %[[START:.*]] = arith.select %{{.*}}, %lb, %{{.*}} : index
// IMPERFECT:       scf.for {{.*}} iter_args({{.*}}%j = %[[START]]
func.func @unreached(%lb: index, %ub: index, %m: memref<index>) {
  affine.for %i = 0 to 3 {
    memref.store %i, %m[] : memref<index>
    affine.for %j = %lb to %ub {
      "test.op"(%j) : (index) -> ()
    }
  }
  func.return
}
