// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'peel{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// The min is the step in full steps, and what is left in the last.
// CHECK-LABEL: @affine_min
// CHECK:      %[[LEFT:.*]] = arith.remsi %n, %c4
// CHECK-NEXT: %[[CUT:.*]] = arith.subi %n, %[[LEFT]]
// CHECK-NEXT: scf.for %i = %c0 to %[[CUT]] step %c4 {
// CHECK-NEXT:   "test.op"(%c4)
// CHECK:      scf.for %i_rest = %[[CUT]] to %n step %c4 {
// CHECK-NEXT:   %[[SIZE:.*]] = affine.apply {{.*}} (%n, %i_rest)
// CHECK-NEXT:   "test.op"(%[[SIZE]])
// REMARK: @affine_min: scf.for #1 (%i): peeled the partial last iteration
func.func @affine_min(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    %size = affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%n]
    "test.op"(%size) : (index) -> ()
  }
  return
}

// The addition cannot wrap in a full step, and says so.
// CHECK-LABEL: @arith_min
// CHECK:      scf.for %i = %lb
// CHECK-NEXT:   %end = arith.addi %i, %step overflow<nsw> : i32
// CHECK-NEXT:   "test.op"(%end)
// CHECK:      scf.for %i_rest
// CHECK:        arith.minsi
func.func @arith_min(%lb: i32, %ub: i32, %step: i32) {
  scf.for %i = %lb to %ub step %step : i32 {
    %end = arith.addi %i, %step : i32
    %stop = arith.minsi %end, %ub : i32
    "test.op"(%stop) : (i32) -> ()
  }
  return
}

// Full tiles get a constant extent, and a partial step at a constant needs no loop.
// CHECK-LABEL: @tiles
// CHECK:      affine.for %i = 0 to 8 step 4 {
// CHECK-NEXT:   affine.for %j = {{.*}} to affine_map<(d0) -> ((d0 + 4))>(%i) {
// CHECK:      affine.for %{{.*}} to 10 {
func.func @tiles() {
  affine.for %i = 0 to 10 step 4 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0) -> (d0 + 4, 10)>(%i) {
      "test.op"(%j) : (index) -> ()
    }
  }
  return
}

// The loops in a partial step are not peeled again.
// CHECK-LABEL: @nest
// CHECK: affine.for %i =
// CHECK:   affine.for %j =
// CHECK:   affine.for %j_rest =
// CHECK: affine.for %i_rest =
// CHECK-NEXT: affine.for %{{.*}} = 0 to %n step 4
// CHECK-NOT: affine.for
// CHECK: return
func.func @nest(%n: index) {
  affine.for %i = 0 to %n step 4 {
    affine.for %j = 0 to %n step 4 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// CHECK-LABEL: @refusals
// CHECK-NOT: _rest
// REMARK-NOT: (%whole)
// REMARK: @refusals: affine.for #2 (%short): not peeled: it has at most one iteration
func.func @refusals(%n: index) {
  affine.for %whole = 0 to affine_map<()[s0] -> (s0 * 8)>()[%n] step 4 {}
  affine.for %short = 0 to 3 step 4 {}
  return
}
