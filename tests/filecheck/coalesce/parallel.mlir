// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{depth=2}' | FileCheck %s --check-prefix=DEPTH
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{indices=count remarks=true}' 2>&1 | FileCheck %s --check-prefix=COUNT

// Three dimensions become one. With depth=2 the last one stays, and indices=count declines.
// CHECK-LABEL: func.func @dimensions(
// CHECK-NEXT:  "affine.parallel"() <{lowerBoundsMap = affine_map<() -> (0)>, {{.*}}upperBoundsMap = affine_map<() -> (24)>
// CHECK-NEXT:  ^bb0(%[[T:.*]]: index):
// CHECK-NEXT:    %[[IJ:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 4))> (%[[T]])
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 3))> (%[[IJ]])
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0, d1) -> ((d0 + (d1 * -3)))> (%[[IJ]], %[[I]])
// CHECK-NEXT:    %[[K:.*]] = affine.apply affine_map<(d0) -> ((d0 mod 4))> (%[[T]])
// CHECK-NEXT:    "test.op"(%[[I]], %[[J]], %[[K]])
// DEPTH-LABEL: func.func @dimensions(
// DEPTH-NEXT:  upperBoundsMap = affine_map<() -> (6, 4)>
// DEPTH-NEXT:  ^bb0(%i_j: index, %k: index):
// REMARK:      @dimensions: affine.parallel #1 (%i): merged 3 parallel dimensions{{$}}
// COUNT:       @dimensions: {{.*}} not merged: indices=count would add dependences to a parallel loop; indices=divide would
func.func @dimensions() {
  affine.parallel (%i, %j, %k) = (0, 0, 0) to (2, 3, 4) {
    "test.op"(%i, %j, %k) : (index, index, index) -> ()
  }
  return
}

// -----

// An affine.parallel with a symbolic trip count becomes an scf.parallel.
// CHECK-LABEL: func.func @symbolic(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[FOUR:[0-9]+]] = arith.constant 4 : index
// CHECK:       %[[PRODUCT:.*]] = arith.muli %[[FOUR]], %n
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %[[ZERO]]
// CHECK-NEXT:  "scf.parallel"(%[[ZERO]], %[[TOTAL]], %[[ONE]])
// REMARK:      @symbolic: {{.*}} merged 2 parallel dimensions into an scf.parallel, which leaves the affine dialect
func.func @symbolic(%n: index) {
  affine.parallel (%i, %j) = (0, 0) to (4, symbol(%n)) {}
  return
}

// -----

// Two nested reductions become one. It loses `nsw`, because the new partial sums may overflow.
// CHECK-LABEL: func.func @sum(
// CHECK:       %[[PRODUCT:.*]] = arith.muli %n, %n
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %c0
// CHECK-NEXT:  %total = "scf.parallel"(%c0, %[[TOTAL]], %c1, %zero)
// CHECK-NEXT:  ^bb0(%i_j: index):
// CHECK-NEXT:    scf.reduce(%x : i32)
// CHECK-NEXT:    ^bb0(%[[A:.*]]: i32, %[[B:.*]]: i32):
// CHECK-NEXT:      arith.addi %[[A]], %[[B]] : i32
// CHECK-NOT:   scf.parallel
// CHECK:       return %total
func.func @sum(%n: index, %x: i32) -> i32 {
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
      %c = arith.addi %a, %b overflow<nsw> : i32
      scf.reduce.return %c : i32
    }
  }
  return %total : i32
}

// -----

// Floating-point reductions merge if they have fastmath<reassoc>.
// CHECK-LABEL: func.func @fast_floats(
// CHECK:       %[[PRODUCT:.*]] = arith.muli %n, %n
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %c0
// CHECK-NEXT:  %total = "scf.parallel"(%c0, %[[TOTAL]], %c1, %zero)
// CHECK-NEXT:  ^bb0(%i_j: index):
// CHECK-NEXT:    scf.reduce(%x : f32)
// REMARK:      @fast_floats: {{.*}} merged 2 parallel dimensions
func.func @fast_floats(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      scf.reduce(%x : f32) {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b fastmath<reassoc> : f32
        scf.reduce.return %c : f32
      }
    }
    scf.reduce(%row : f32) {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b fastmath<reassoc> : f32
      scf.reduce.return %c : f32
    }
  }
  return %total : f32
}

// -----

// An scf.forall stays an scf.forall.
// CHECK-LABEL: func.func @forall(
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[TWO:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[FOUR:[0-9]+]] = arith.constant 4 : index
// CHECK:       %[[PRODUCT:.*]] = arith.muli %{{.*}}, %[[FOUR]]
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]],
// CHECK-NEXT:  scf.forall (%[[T:.*]]) in (%[[TOTAL]]) {
// CHECK-NEXT:    %[[ROW:.*]] = arith.divsi %[[T]], %[[FOUR]]
// CHECK-NEXT:    %[[SCALED:.*]] = arith.muli %[[ROW]], %[[TWO]]
// CHECK-NEXT:    %[[I:.*]] = arith.addi %[[SCALED]], %[[ONE]]
// CHECK-NEXT:    %[[J:.*]] = arith.remsi %[[T]], %[[FOUR]]
// CHECK-NEXT:    memref.store %x, %m[%[[I]], %[[J]]]
// REMARK:      @forall: scf.forall #1 (%i): merged 2 parallel dimensions
func.func @forall(%m: memref<?x4xf32>, %n: index, %x: f32) {
  scf.forall (%i, %j) = (1, 0) to (%n, 4) step (2, 1) {
    memref.store %x, %m[%i, %j] : memref<?x4xf32>
  }
  return
}

// -----

// With depth=2, %k moves into a loop that is reached even if %n is 0. Its step must not be 0 then.
// DEPTH-LABEL: func.func @step_of_an_unmerged_dimension(
// DEPTH:       %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// DEPTH:       %[[STEP:.*]] = arith.select %[[RUNS]], %step, %c1
// DEPTH:       "scf.parallel"({{.*}}, %[[STEP]])
func.func @step_of_an_unmerged_dimension(%n: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.parallel (%j, %k) = (%c0, %c0) to (%c4, %c4) step (%c1, %step) {}
  }
  return
}
