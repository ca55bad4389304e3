// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'scalar-replace{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// An accumulator becomes an iter_arg, under a guard, because an empty loop accesses no memory.
// REMARK-DAG: @accumulator: affine.for #1 (%k): promoted 1 element to iter_args
// CHECK-LABEL: @accumulator(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %[[C0]], %n
// CHECK-NEXT:  scf.if %[[RUNS]] {
// CHECK-NEXT:    %old = affine.load %c[0]
// CHECK-NEXT:    %[[SUM:.*]] = affine.for %k = 0 to %n iter_args(%[[OLD_1:.*]] = %old) -> (f32) {
// CHECK-NEXT:      %new = arith.addf %[[OLD_1]], %x
// CHECK-NEXT:      affine.yield %new
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.store %[[SUM]], %c[0]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @accumulator(%c: memref<8xf32>, %x: f32, %n: index) {
  affine.for %k = 0 to %n {
    %old = affine.load %c[0] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// -----

// The store before the loop gives the iter_arg its initial value, and is then erased as dead.
// REMARK-DAG: @initialized: forwarded a value to 1 load and dropped 1 overwritten store
// CHECK-LABEL: @initialized(
// CHECK-NEXT:  %[[SUM:.*]] = affine.for %k = 0 to 8 iter_args(%old = %x) -> (f32) {
// CHECK-NEXT:    %new = arith.addf %old, %x
// CHECK-NEXT:    affine.yield %new
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.store %[[SUM]], %c[0]
// CHECK-NEXT:  return
func.func @initialized(%c: memref<8xf32>, %x: f32) {
  affine.store %x, %c[0] : memref<8xf32>
  affine.for %k = 0 to 8 {
    %old = affine.load %c[0] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// -----

// An op with unknown effects cannot access an allocation that has not escaped.
// CHECK-LABEL: @private(
// CHECK-NEXT:  %c = memref.alloca()
// CHECK-NEXT:  %old = affine.load %c[0]
// CHECK-NEXT:  %[[SUM:.*]] = affine.for %k = 0 to 8 iter_args(%[[OLD_1:.*]] = %old) -> (f32) {
// CHECK-NEXT:    "test.external"()
// CHECK-NEXT:    %new = arith.addf %[[OLD_1]], %x
// CHECK-NEXT:    affine.yield %new
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.store %[[SUM]], %c[0]
// CHECK-NEXT:  return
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

// -----

// An accumulator stays in memory if a load from another argument may read it.
// REMARK-DAG: @overlap: {{.*}} must stay in the loop, because the load from %a may access the same element; {{.*}} noalias=true
// CHECK-LABEL: @overlap(
// CHECK-NEXT:  affine.for %k = 0 to 8 {
// CHECK-NEXT:    %old = affine.load %c[0]
// CHECK-NEXT:    %x = affine.load %a[%k]
// CHECK-NEXT:    %new = arith.addf %old, %x
// CHECK-NEXT:    affine.store %new, %c[0]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @overlap(%c: memref<8xf32>, %a: memref<8xf32>) {
  affine.for %k = 0 to 8 {
    %old = affine.load %c[0] : memref<8xf32>
    %x = affine.load %a[%k] : memref<8xf32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// -----

// An accumulator stays in memory if the program may stop inside the loop.
// REMARK-DAG: @may_end: {{.*}} must stay in the loop, because cf.assert may not return
// CHECK-LABEL: @may_end(
// CHECK-NEXT:  affine.for %k = 0 to 8 {
// CHECK-NEXT:    %old = affine.load %c[0]
// CHECK-NEXT:    cf.assert %ok, "failed"
// CHECK-NEXT:    %new = arith.addf %old, %x
// CHECK-NEXT:    affine.store %new, %c[0]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @may_end(%c: memref<8xf32>, %x: f32, %ok: i1) {
  affine.for %k = 0 to 8 {
    %old = affine.load %c[0] : memref<8xf32>
    cf.assert %ok, "failed"
    %new = arith.addf %old, %x : f32
    affine.store %new, %c[0] : memref<8xf32>
  }
  return
}

// -----

// A stored value is forwarded into a branch, but not past a store that may overwrite it.
// REMARK-DAG: @forwarding: not replaced: the load from %m must stay, because the store to %m may change the element
// CHECK-LABEL: @forwarding(
// CHECK-NEXT:  memref.store %x, %m[%i]
// CHECK-NEXT:  scf.if %c {
// CHECK-NEXT:    %twice = arith.addf %x, %x
// CHECK-NEXT:  }
// CHECK-NEXT:  memref.store %x, %m[%j]
// CHECK-NEXT:  %late = memref.load %m[%i]
// CHECK-NEXT:  return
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

// -----

// A scalar store changes part of a stored vector, so nothing is forwarded or erased.
// CHECK-LABEL: @widths(
// CHECK-NEXT:  affine.vector_store %v, %m[0]
// CHECK-NEXT:  affine.store %x, %m[3]
// CHECK-NEXT:  %w = affine.vector_load %m[0]
// CHECK-NEXT:  return
func.func @widths(%m: memref<8xf32>, %v: vector<4xf32>, %x: f32) {
  affine.vector_store %v, %m[0] : memref<8xf32>, vector<4xf32>
  affine.store %x, %m[3] : memref<8xf32>
  %w = affine.vector_load %m[0] : memref<8xf32>, vector<4xf32>
  return
}

// -----

// The ops that compute a non-affine bound move under the guard together with their loop.
// CHECK-LABEL: @product_bound(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[BOUND:.*]] = arith.muli %n, %m
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %[[C0]], %[[BOUND]]
// CHECK-NEXT:  scf.if %[[RUNS]] {
// CHECK-NEXT:    %x = affine.load %a[]
// CHECK-NEXT:    %[[END:.*]] = arith.muli %n, %m
// CHECK-NEXT:    %[[RESULT:.*]] = scf.for %i = %[[C0]] to %[[END]] step %[[C1]] iter_args(%[[X_1:.*]] = %x) -> (i32) {
// CHECK-NEXT:      %y = arith.addi %[[X_1]], %[[X_1]] : i32
// CHECK-NEXT:      scf.yield %y
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.store %[[RESULT]], %a[]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @product_bound(%a: memref<i32>, %n: index, %m: index) {
  affine.for %i = 0 to affine_map<()[s0, s1] -> (s0 * s1)>()[%n, %m] {
    %x = affine.load %a[] : memref<i32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[] : memref<i32>
  }
  return
}

// -----

// A scalar alloca that does not escape is always safe to access, so it needs no guard.
// CHECK-LABEL: @variable(
// CHECK-NEXT:  %sum = memref.alloca()
// CHECK-NEXT:  %total = affine.for %i = 0 to %n iter_args(%old = %one) -> (i32) {
// CHECK-NEXT:    %new = arith.addi %old, %old : i32
// CHECK-NEXT:    affine.yield %new
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.store %total, %sum[]
// CHECK-NEXT:  return %total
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
