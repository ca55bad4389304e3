// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'affine-to-scf{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// `max` and `min` bounds become selects. The iter_args and the attributes are kept.
// CHECK-LABEL: func.func @loop(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[STEP:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[LIMIT:[0-9]+]] = arith.constant 64 : index
// CHECK:       %[[POSITIVE:.*]] = arith.cmpi slt, %[[ZERO]], %m
// CHECK-NEXT:  %[[LB:.*]] = arith.select %[[POSITIVE]], %m, %[[ZERO]]
// CHECK-NEXT:  %[[TOO_LARGE:.*]] = arith.cmpi slt, %[[LIMIT]], %n
// CHECK-NEXT:  %[[UB:.*]] = arith.select %[[TOO_LARGE]], %[[LIMIT]], %n
// CHECK-NEXT:  scf.for %i = %[[LB]] to %[[UB]] step %[[STEP]] iter_args(%acc = %x) -> (f32) {
// CHECK-NEXT:    %[[ROW:.*]] = arith.addi %i, %n
// CHECK-NEXT:    %y = memref.load %a[%[[ROW]]] {aligned}
// CHECK-NEXT:    memref.store %acc, %a[%i]
// CHECK-NEXT:    scf.yield %y
// CHECK-NEXT:  } {unroll}
// REMARK:      @loop: affine.for #1 (%i): lowered 3 affine ops
func.func @loop(%a: memref<?xf32>, %m: index, %n: index, %x: f32) -> f32 {
  %r = affine.for %i = max affine_map<()[s0] -> (0, s0)>()[%m] to min affine_map<()[s0] -> (s0, 64)>()[%n] step 2 iter_args(%acc = %x) -> (f32) {
    %y = "affine.load"(%a, %i, %n) <{map = affine_map<(d0)[s0] -> (d0 + s0)>}> {aligned} : (memref<?xf32>, index, index) -> f32
    affine.store %acc, %a[%i] : memref<?xf32>
    affine.yield %y : f32
  } {unroll}
  func.return %r : f32
}

// -----

// A negative remainder is corrected. A loop index that starts at zero needs no correction.
// CHECK-LABEL: func.func @modulo(
// CHECK-DAG:   %[[SEVEN:[0-9]+]] = arith.constant 7 : index
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK:       %[[REM:.*]] = arith.remsi %n, %[[SEVEN]]
// CHECK-NEXT:  %[[NEGATIVE:.*]] = arith.cmpi slt, %[[REM]], %[[ZERO]]
// CHECK-NEXT:  %[[RAISED:.*]] = arith.addi %[[REM]], %[[SEVEN]]
// CHECK-NEXT:  %a = arith.select %[[NEGATIVE]], %[[RAISED]], %[[REM]] {tag}
// CHECK:       scf.for %i = %{{.*}} to %n step
// CHECK-NEXT:    %b = arith.remsi %i
// CHECK-NEXT:    "test.op"(%a, %b)
func.func @modulo(%n: index) {
  %a = "affine.apply"(%n) <{map = affine_map<()[s0] -> (s0 mod 7)>}> {tag} : (index) -> index
  affine.for %i = 0 to %n {
    %b = affine.apply affine_map<(d0) -> (d0 mod 7)>(%i)
    "test.op"(%a, %b) : (index, index) -> ()
  }
  func.return
}

// -----

// An affine.if tests all its constraints. affine.min and the vector accesses are lowered too.
// CHECK-LABEL: func.func @condition_and_vectors(
// CHECK-DAG:   %[[EIGHT:[0-9]+]] = arith.constant 8 : index
// CHECK:       %[[ABOVE:.*]] = arith.cmpi slt, %[[EIGHT]], %n
// CHECK-NEXT:  %least = arith.select %[[ABOVE]], %[[EIGHT]], %n
// CHECK-DAG:   %[[MINUS_ONE:[0-9]+]] = arith.constant -1 : index
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[FALSE:[0-9]+]] = arith.constant false
// CHECK:       %[[BEFORE:.*]] = arith.addi %n, %[[MINUS_ONE]]
// CHECK:       %[[MOD:.*]] = arith.select
// CHECK-NEXT:  %[[FIRST:.*]] = arith.cmpi slt, %[[MINUS_ONE]], %[[BEFORE]]
// CHECK-NEXT:  %[[SECOND:.*]] = arith.cmpi eq, %[[MOD]], %[[ZERO]]
// CHECK-NEXT:  %[[BOTH:.*]] = arith.select %[[FIRST]], %[[SECOND]], %[[FALSE]]
// CHECK-NEXT:  scf.if %[[BOTH]] {
// CHECK-NEXT:    %v = vector.load %a[%n]
// CHECK-NEXT:    vector.store %v, %a[%least]
func.func @condition_and_vectors(%a: memref<?xf32>, %n: index) {
  %least = affine.min affine_map<()[s0] -> (s0, 8)>()[%n]
  "affine.if"(%n) <{condition = affine_set<()[s0] : (s0 - 1 >= 0, s0 mod 4 == 0)>}> ({
    %v = affine.vector_load %a[%n] : memref<?xf32>, vector<4xf32>
    affine.vector_store %v, %a[%least] : memref<?xf32>, vector<4xf32>
    affine.yield
  }, {
  }) : (index) -> ()
  func.return
}

// -----

// A reduction starts from its identity. The input has the extra operand that xDSL wants per result.
// CHECK-LABEL: func.func @parallel(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[STEP:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[ONE:.*]] = arith.constant 1.000000e+00 : f32
// CHECK:       "scf.parallel"(%[[ZERO]], %n, %[[STEP]], %[[ONE]])
// CHECK:         scf.reduce(%x : f32) {
// CHECK-NEXT:    ^bb{{[0-9]+}}(%[[A:.*]]: f32, %[[B:.*]]: f32):
// CHECK-NEXT:      arith.mulf %[[A]], %[[B]]
func.func @parallel(%n: index, %x: f32) -> f32 {
  %r = "affine.parallel"(%n, %n) <{lowerBoundsMap = affine_map<() -> (0)>, lowerBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = affine_map<()[s0] -> (s0)>, upperBoundsGroups = dense<1> : tensor<1xi32>, steps = [2], reductions = ["mulf"]}> ({
  ^bb0(%i: index):
    affine.yield %x : f32
  }) : (index, index) -> f32
  func.return %r : f32
}
