// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'scalar-replace{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// An empty loop touches no memory.
// CHECK-LABEL: @accumulator
// CHECK:      scf.if
// CHECK-NEXT:   %[[FIRST:.*]] = affine.load %c[0]
// CHECK-NEXT:   %[[SUM:.*]] = affine.for %k = 0 to %n iter_args(%[[OLD:.*]] = %[[FIRST]])
// CHECK-NEXT:     %new = arith.addf %[[OLD]], %x
// CHECK-NEXT:     affine.yield %new
// CHECK-NEXT:   }
// CHECK-NEXT:   affine.store %[[SUM]], %c[0]
// REMARK-DAG: @accumulator: affine.for #1 (%k): promoted 1 element to iter_args
func.func @accumulator(%c: memref<8xf32>, %x: f32, %n: index) {
  affine.for %k = 0 to %n {
    %old = affine.load %c[0] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// The store ahead of the loop is forwarded to the slot, and is then overwritten.
// CHECK-LABEL: @initialised
// CHECK-NEXT: affine.for %k = 0 to 8 iter_args(%{{.*}} = %x)
// REMARK-DAG: @initialised: forwarded a value to 1 load and dropped 1 overwritten store
func.func @initialised(%c: memref<8xf32>, %x: f32) {
  affine.store %x, %c[0] : memref<8xf32>
  affine.for %k = 0 to 8 {
    %old = affine.load %c[0] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// A call cannot see an allocation that has not escaped.
// CHECK-LABEL: @private
// CHECK: iter_args
func.func @private(%x: f32) {
  %c = memref.alloca() : memref<8xf32>
  affine.for %k = 0 to 8 {
    %old = affine.load %c[0] : memref<8xf32>
    "test.external"() : () -> ()
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// REMARK-DAG: @overlap: {{.*}} must stay in the loop, because the load from %a may access the same element; {{.*}} noalias=true
func.func @overlap(%c: memref<8xf32>, %a: memref<8xf32>) {
  affine.for %k = 0 to 8 {
    %old = affine.load %c[0] : memref<8xf32>
    %x = affine.load %a[%k] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// REMARK-DAG: @may_end: {{.*}} must stay in the loop, because cf.assert may not return
func.func @may_end(%c: memref<8xf32>, %x: f32, %ok: i1) {
  affine.for %k = 0 to 8 {
    %old = affine.load %c[0] : memref<8xf32>
    cf.assert %ok, "failed"
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// A value reaches a load in a branch, but not past a store that may hit the cell.
// CHECK-LABEL: @forwarding
// CHECK:      scf.if
// CHECK-NEXT:   arith.addf %x, %x
// CHECK:      %late = memref.load
// REMARK-DAG: @forwarding: not replaced: the load from %m is needed, as the store to %m may write its element first
func.func @forwarding(%m: memref<8xf32>, %i: index, %j: index, %x: f32, %c: i1) {
  memref.store %x, %m[%i] : memref<8xf32>
  scf.if %c {
    %early = memref.load %m[%i] : memref<8xf32>
    %twice = arith.addf %early, %early : f32
  }
  memref.store %x, %m[%j] : memref<8xf32>
  %late = memref.load %m[%i] : memref<8xf32>
  return
}

// A narrow store changes part of a vector, and does not replace it.
// CHECK-LABEL: @widths
// CHECK-NEXT: affine.vector_store
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.vector_load
func.func @widths(%m: memref<8xf32>, %v: vector<4xf32>, %x: f32) {
  affine.vector_store %v, %m[0] : memref<8xf32>, vector<4xf32>
  affine.store %x, %m[3] : memref<8xf32>
  %w = affine.vector_load %m[0] : memref<8xf32>, vector<4xf32>
  return
}

// The ops that compute a bound which is not affine go under the guard with their loop.
// CHECK-LABEL: @product_bound
// CHECK:       scf.if
// CHECK-NEXT:    affine.load
// CHECK-NEXT:    arith.muli
// CHECK-NEXT:    scf.for
func.func @product_bound(%a: memref<i32>, %n: index, %m: index) {
  affine.for %i = 0 to affine_map<()[s0, s1] -> (s0 * s1)>()[%n, %m] {
    %x = affine.load %a[] : memref<i32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[] : memref<i32>
  }
  return
}

// Nobody can tell whether a private variable on the stack was touched, so it needs no guard.
// CHECK-LABEL: @variable
// CHECK-NOT:   affine.if
// CHECK:       affine.for {{.*}} iter_args
func.func @variable(%n: index, %one: i32) -> i32 {
  %sum = memref.alloca() : memref<i32>
  affine.store %one, %sum[] : memref<i32>
  affine.for %i = 0 to %n {
    %old = affine.load %sum[] : memref<i32>
    %new = arith.addi %old, %old : i32
    affine.store %new, %sum[] : memref<i32>
  }
  %total = affine.load %sum[] : memref<i32>
  return %total : i32
}
