// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'normalize-loops{verify-each=true}' | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'normalize-loops{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: %if mlir %{ xdsl-opt %s --split-input-file --allow-unregistered-dialect -p normalize-loops | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// The last, partial step counts.
// CHECK-LABEL: @partial_step
// CHECK-DAG:   %[[ZERO:.*]] = arith.constant 0 : index
// CHECK-DAG:   %[[THREE:.*]] = arith.constant 3 : index
// CHECK:       scf.for %[[T:.*]] = %[[ZERO]] to %[[THREE]] step %c1 {
// CHECK-NEXT:    %[[SCALED:.*]] = arith.muli %[[T]], %c4
// CHECK-NEXT:    %i = arith.addi %[[SCALED]], %c1
// CHECK:       } {unroll}
// REMARK: @partial_step: scf.for #1 (%i): normalized
func.func @partial_step() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c1 to %c10 step %c4 {
    "test.op"(%i) : (index) -> ()
  } {unroll}
  func.return
}

// -----

// Up to 255 trips do not fit a signed i8.
// CHECK-LABEL: @widened
// CHECK:       scf.for %{{.*}} : i16 {
func.func @widened(%lb: i8, %ub: i8, %step: i8) {
  scf.for %i = %lb to %ub step %step : i8 {
  }
  func.return
}

// -----

// An affine loop stays affine, and a tile's bounds cancel.
// CHECK-LABEL: @tile
// CHECK:       affine.for %[[T:.*]] = 0 to min affine_map<()[s0] -> ((s0 ceildiv 8), s0)>()[%n] {
// CHECK-NEXT:    %i = affine.apply affine_map<(d0) -> ((d0 * 8))> (%[[T]])
// CHECK-NEXT:    affine.for %[[U:.*]] = 0 to 8 {
// CHECK-NEXT:      %j = affine.apply affine_map<(d0, d1) -> ((d0 + d1))> (%[[U]], %i)
func.func @tile(%n: index) {
  affine.for %i = 0 to %n step 8 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> (d0 + 8)>(%i) {
      "test.op"(%j) : (index) -> ()
    }
  }
  func.return
}

// -----

// CHECK-LABEL: @max_bound
// CHECK:       scf.for
// CHECK:         memref.store
// REMARK: @max_bound: {{.*}} normalized as an scf.for, since its lower bound is a max
func.func @max_bound(%a: memref<?xindex>, %n: index) {
  affine.for %i = max affine_map<()[s0] -> (s0, 2)>()[%n] to 64 {
    affine.store %n, %a[%i] : memref<?xindex>
  }
  func.return
}

// -----

// REMARK: @refused: {{.*}} not normalized: the step is not positive
// REMARK: @refused: {{.*}} not normalized: the loop runs 2^63 times or more
func.func @refused(%n: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %n to %n step %c0 {
  }
  affine.for %i = -1 to 9223372036854775807 {
  }
  func.return
}

// -----

// `%n - 1` may overflow, so arith ops count the trips, at the top level where that gives a symbol.
// With a dimension in a bound that is not possible, unless the loops around it rule overflow out.
// CHECK-LABEL: @span
// CHECK:       %[[TRIPS:.*]] = arith.select
// CHECK-NEXT:  affine.for %i = 0 to %m {
// CHECK-NEXT:    affine.for %j_trip = 0 to {{.*}}%[[TRIPS]]
// CHECK:         affine.for %k_trip = 0 to affine_map<(d0)[s0] -> ((s0 + (d0 * -1)))>(%i)[%m]
// CHECK:         scf.for %l_trip
// REMARK: @span: affine.for #4 (%l): normalized as an scf.for, since its trip count may overflow
// REMARK: @span: affine.for #5 (%o): normalized as an scf.for, since its trip times its step may overflow
func.func @span(%m: index, %n: index) {
  affine.for %i = 0 to %m {
    affine.for %j = 1 to %n {
    }
    affine.for %k = affine_map<(d0) -> (d0)>(%i) to %m {
    }
    affine.for %l = affine_map<(d0) -> (d0)>(%i) to %n {
    }
  }
  affine.for %o = %m to %n step 4 {
  }
  func.return
}
