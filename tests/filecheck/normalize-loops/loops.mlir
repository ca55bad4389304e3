// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'normalize-loops{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// The trip count is rounded up if the step does not divide the range.
// CHECK-LABEL: func.func @partial_step(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[THREE:[0-9]+]] = arith.constant 3 : index
// CHECK:       scf.for %[[T:.*]] = %[[ZERO]] to %[[THREE]] step %c1 {
// CHECK-NEXT:    %[[SCALED:.*]] = arith.muli %[[T]], %c4
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[SCALED]], %c1
// CHECK-NEXT:    "test.op"(%[[I]])
// CHECK-NEXT:  } {unroll}
// REMARK:      @partial_step: scf.for #1 (%i): normalized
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

// The loop may have 255 iterations, which do not fit a signed i8, so the new loop counts in i16.
// CHECK-LABEL: func.func @widened(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : i16
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : i16
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK:       %[[COUNT:.*]] = arith.extui %{{.*}} : i8 to i16
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %[[RUNS]], %[[COUNT]], %[[ZERO]]
// CHECK-NEXT:  scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %[[ONE]] : i16 {
// CHECK-NEXT:    %[[NARROW:.*]] = arith.trunci %[[T]] : i16 to i8
// CHECK-NEXT:    %[[SCALED:.*]] = arith.muli %[[NARROW]], %step
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[SCALED]], %lb
// CHECK-NEXT:    "test.op"(%[[I]])
func.func @widened(%lb: i8, %ub: i8, %step: i8) {
  scf.for %i = %lb to %ub step %step : i8 {
    "test.op"(%i) : (i8) -> ()
  }
  func.return
}

// -----

// Affine loops stay affine. The loop from %i to %i + 8 gets the constant trip count 8.
// CHECK-LABEL: func.func @tile(
// CHECK-NEXT:  affine.for %[[T:.*]] = 0 to min affine_map<()[s0] -> ((s0 ceildiv 8), s0)>()[%n] {
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 * 8))> (%[[T]])
// CHECK-NEXT:    affine.for %[[U:.*]] = 0 to 8 {
// CHECK-NEXT:      %[[J:.*]] = affine.apply affine_map<(d0, d1) -> ((d0 + d1))> (%[[U]], %[[I]])
// CHECK-NEXT:      "test.op"(%[[J]])
func.func @tile(%n: index) {
  affine.for %i = 0 to %n step 8 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> (d0 + 8)>(%i) {
      "test.op"(%j) : (index) -> ()
    }
  }
  func.return
}

// -----

// With a `max` lower bound, the old index is not affine in the new one, so the loop becomes
// scf.for.
// CHECK-LABEL: func.func @max_bound(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[TWO:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[UB:[0-9]+]] = arith.constant 64 : index
// CHECK:       %[[LB:.*]] = arith.select %{{.*}}, %[[TWO]], %n
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %[[LB]], %[[UB]]
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %[[UB]], %[[LB]]
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %[[RUNS]], %[[SPAN]], %[[ZERO]]
// CHECK-NEXT:  scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %[[ONE]] {
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[T]], %[[LB]]
// CHECK-NEXT:    memref.store %n, %a[%[[I]]]
// REMARK:      @max_bound: {{.*}} normalized as an scf.for, since its lower bound is a max
func.func @max_bound(%a: memref<?xindex>, %n: index) {
  affine.for %i = max affine_map<()[s0] -> (s0, 2)>()[%n] to 64 {
    affine.store %n, %a[%i] : memref<?xindex>
  }
  func.return
}

// -----

// `%n - 1` may overflow, so arith ops compute it at the top level, where the result is a symbol.
// `%m - %i` cannot overflow, so it goes into a map. `%n - %i` can, and needs an scf.for.
// CHECK-LABEL: func.func @trip_count_may_overflow(
// CHECK:       %[[SPAN_J:.*]] = arith.subi %n,
// CHECK-NEXT:  %[[COUNT_J:.*]] = arith.select %{{.*}}, %[[SPAN_J]],
// CHECK-NEXT:  affine.for %i = 0 to %m {
// CHECK-NEXT:    affine.for %j_trip = 0 to {{.*}}%[[COUNT_J]]
// CHECK:         affine.for %k_trip = 0 to affine_map<(d0)[s0] -> ((s0 + (d0 * -1)))>(%i)[%m]
// CHECK:         %[[SPAN_L:.*]] = arith.subi %n, %i
// CHECK-NEXT:    %[[COUNT_L:.*]] = arith.select %{{.*}}, %[[SPAN_L]],
// CHECK-NEXT:    scf.for %l_trip = %{{.*}} to %[[COUNT_L]] step
// CHECK:       scf.for %o_trip
// REMARK:      @trip_count_may_overflow: affine.for #4 (%l): normalized as an scf.for, since its trip count may overflow
// REMARK:      @trip_count_may_overflow: affine.for #5 (%o): normalized as an scf.for, since the iteration number times the step may overflow
func.func @trip_count_may_overflow(%m: index, %n: index) {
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

// -----

// A loop with a zero step, or with 2^63 iterations, stays as it is.
// CHECK-LABEL: func.func @refused(
// CHECK-NEXT:  %c0 = arith.constant 0
// CHECK-NEXT:  scf.for %i = %n to %n step %c0 {
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %{{.*}} = -1 to 9223372036854775807 {
// CHECK-NEXT:  }
// REMARK:      @refused: {{.*}} not normalized: the step is not positive
// REMARK:      @refused: {{.*}} not normalized: the loop runs 2^63 times or more
func.func @refused(%n: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %n to %n step %c0 {
  }
  affine.for %i = -1 to 9223372036854775807 {
  }
  func.return
}
