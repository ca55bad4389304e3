// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'affine-to-scf{verify-each=true}' | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'affine-to-scf{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: %if mlir %{ xdsl-opt %s --split-input-file --allow-unregistered-dialect -p affine-to-scf | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// Bounds become selects. Slots and attributes carry over.
// CHECK-LABEL: @loop
// CHECK:       %[[LB:.*]] = arith.select %{{.*}}, %m, %{{.*}} : index
// CHECK:       %[[UB:.*]] = arith.select %{{.*}}, %{{.*}}, %n : index
// CHECK:       scf.for %i = %[[LB]] to %[[UB]] step %{{.*}} iter_args(%acc = %x) -> (f32) {
// CHECK-NEXT:    %[[ROW:.*]] = arith.addi %i, %n
// CHECK-NEXT:    %y = memref.load %a[%[[ROW]]] {aligned}
// CHECK-NEXT:    memref.store %acc, %a[%i]
// CHECK-NEXT:    scf.yield %y
// CHECK-NEXT:  } {unroll}
// REMARK: @loop: affine.for #1 (%i): lowered 3 affine ops
func.func @loop(%a: memref<?xf32>, %m: index, %n: index, %x: f32) -> f32 {
  %r = affine.for %i = max affine_map<()[s0] -> (0, s0)>()[%m] to min affine_map<()[s0] -> (s0, 64)>()[%n] step 2 iter_args(%acc = %x) -> (f32) {
    %y = "affine.load"(%a, %i, %n) <{map = affine_map<(d0)[s0] -> (d0 + s0)>}> {aligned} : (memref<?xf32>, index, index) -> f32
    affine.store %acc, %a[%i] : memref<?xf32>
    affine.yield %y : f32
  } {unroll}
  func.return %r : f32
}

// -----

// A negative remainder is corrected, unless the dividend counts up from zero.
// CHECK-LABEL: @modulo
// CHECK:       %[[REM:.*]] = arith.remsi %n, %[[SEVEN:.*]] : index
// CHECK-NEXT:  %[[NEGATIVE:.*]] = arith.cmpi slt, %[[REM]]
// CHECK-NEXT:  %[[RAISED:.*]] = arith.addi %[[REM]], %[[SEVEN]]
// CHECK-NEXT:  %a = arith.select %[[NEGATIVE]], %[[RAISED]], %[[REM]] {tag}
// CHECK:       scf.for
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

// CHECK-LABEL: @condition_and_vectors
// CHECK:       arith.cmpi eq
// CHECK:       scf.if %{{.*}} {
// CHECK-NEXT:    %v = vector.load %a[%n]
// CHECK:         vector.store %v, %a[%least]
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

// A reduction starts from its identity. xDSL's op wants one more operand per result.
// CHECK-LABEL: @parallel
// CHECK:       %[[ONE:.*]] = arith.constant 1.000000e+00 : f32
// CHECK:       "scf.parallel"(%{{.*}}, %n, %{{.*}}, %[[ONE]])
// CHECK:         scf.reduce(%x : f32) {
// CHECK:           arith.mulf
func.func @parallel(%n: index, %x: f32) -> f32 {
  %r = "affine.parallel"(%n, %n) <{lowerBoundsMap = affine_map<() -> (0)>, lowerBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = affine_map<()[s0] -> (s0)>, upperBoundsGroups = dense<1> : tensor<1xi32>, steps = [2], reductions = ["mulf"]}> ({
  ^bb0(%i: index):
    affine.yield %x : f32
  }) : (index, index) -> f32
  func.return %r : f32
}

// -----

// CHECK-LABEL: @unknown_affine_op
// CHECK-NEXT:  affine.for
// REMARK: @unknown_affine_op: affine.for #1 (%i): not lowered: affine.prefetch has no lowering, and needs affine indices
func.func @unknown_affine_op(%a: memref<?xf32>) {
  affine.for %i = 0 to 4 {
    "affine.prefetch"(%a, %i) <{isDataCache = true, isWrite = false, localityHint = 3 : i32, map = affine_map<(d0) -> (d0)>}> : (memref<?xf32>, index) -> ()
  }
  func.return
}
