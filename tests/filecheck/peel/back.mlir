// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'peel{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// The min folds to the step in the main loop, and to %n - %i in the partial iteration.
// REMARK: @affine_min: scf.for #1 (%i): peeled the partial last iteration
// CHECK-LABEL: @affine_min(
// CHECK:       %[[LEFT:.*]] = arith.remsi %n, %c4
// CHECK-NEXT:  %[[SPLIT:.*]] = arith.subi %n, %[[LEFT]]
// CHECK-NEXT:  scf.for %i = %c0 to %[[SPLIT]] step %c4 {
// CHECK-NEXT:    "test.op"(%c4)
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %i_rest = %[[SPLIT]] to %n step %c4 {
// CHECK-NEXT:    %size = affine.apply affine_map<(d0, d1) -> ((d0 + (d1 * -1)))> (%n, %i_rest)
// CHECK-NEXT:    "test.op"(%size)
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @affine_min(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    %size = affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%n]
    "test.op"(%size) : (index) -> ()
  }
  return
}

// -----

// In the main loop the addition cannot wrap, so it gets nsw and the min folds away.
// CHECK-LABEL: @arith_min(
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : i32
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK-NEXT:  %[[STEP:.*]] = arith.select %[[RUNS]], %step, %[[C1]]
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %ub, %lb
// CHECK-NEXT:  %[[LEFT:.*]] = arith.remui %[[SPAN]], %[[STEP]]
// CHECK-NEXT:  %[[END:.*]] = arith.subi %ub, %[[LEFT]]
// CHECK-NEXT:  %[[SPLIT:.*]] = arith.select %[[RUNS]], %[[END]], %lb
// CHECK-NEXT:  scf.for %i = %lb to %[[SPLIT]] step %step : i32 {
// CHECK-NEXT:    %end = arith.addi %i, %step overflow<nsw> : i32
// CHECK-NEXT:    "test.op"(%end)
// CHECK-NEXT:  }
// CHECK-NEXT:  scf.for %i_rest = %[[SPLIT]] to %ub step %step : i32 {
// CHECK-NEXT:    %[[END_1:.*]] = arith.addi %i_rest, %step : i32
// CHECK-NEXT:    %stop = arith.minsi %[[END_1]], %ub
// CHECK-NEXT:    "test.op"(%stop)
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @arith_min(%lb: i32, %ub: i32, %step: i32) {
  scf.for %i = %lb to %ub step %step : i32 {
    %end = arith.addi %i, %step : i32
    %stop = arith.minsi %end, %ub : i32
    "test.op"(%stop) : (i32) -> ()
  }
  return
}

// -----

// Full tiles get a constant size, and a partial iteration at a constant index needs no loop.
// CHECK-LABEL: @tiles(
// CHECK-NEXT:  %i_rest = arith.constant 8 : index
// CHECK-NEXT:  affine.for %i = 0 to 8 step 4 {
// CHECK-NEXT:    affine.for %j = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> ((d0 + 4))>(%i) {
// CHECK-NEXT:      "test.op"(%j)
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %[[J_1:.*]] = affine_map<(d0) -> (d0)>(%i_rest) to 10 {
// CHECK-NEXT:    "test.op"(%[[J_1]])
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @tiles() {
  affine.for %i = 0 to 10 step 4 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0) -> (d0 + 4, 10)>(%i) {
      "test.op"(%j) : (index) -> ()
    }
  }
  return
}

// -----

// The loops inside a peeled iteration are not peeled in turn.
// CHECK-LABEL: @nest(
// CHECK-NEXT:  affine.for %i = 0 to affine_map<()[s0] -> (((s0 floordiv 4) * 4))>()[%n] step 4 {
// CHECK-NEXT:    affine.for %j = 0 to affine_map<()[s0] -> (((s0 floordiv 4) * 4))>()[%n] step 4 {
// CHECK-NEXT:      "test.op"(%i, %j)
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.for %j_rest = max affine_map<()[s0] -> (((s0 floordiv 4) * 4), 0)>()[%n] to %n step 4 {
// CHECK-NEXT:      "test.op"(%i, %j_rest)
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i_rest = max affine_map<()[s0] -> (((s0 floordiv 4) * 4), 0)>()[%n] to %n step 4 {
// CHECK-NEXT:    affine.for %[[J_1:.*]] = 0 to %n step 4 {
// CHECK-NEXT:      "test.op"(%i_rest, %[[J_1]])
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @nest(%n: index) {
  affine.for %i = 0 to %n step 4 {
    affine.for %j = 0 to %n step 4 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// -----

// Nothing is peeled if the step divides the range, or if there is at most one iteration.
// REMARK-NOT: (%whole)
// REMARK: @refusals: affine.for #2 (%short): not peeled: it has at most one iteration
// CHECK-LABEL: @refusals(
// CHECK-NEXT:  affine.for %whole = 0 to affine_map<()[s0] -> ((s0 * 8))>()[%n] step 4 {
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %short = 0 to 3 step 4 {
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @refusals(%n: index) {
  affine.for %whole = 0 to affine_map<()[s0] -> (s0 * 8)>()[%n] step 4 {}
  affine.for %short = 0 to 3 step 4 {}
  return
}
