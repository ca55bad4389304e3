// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'distribute{noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// From the inside out, an imperfect nest becomes two perfect ones.
// CHECK-LABEL: @initialised
// CHECK-NEXT: affine.for %i_part1
// CHECK-NEXT:   affine.for %j_part1
// CHECK-NEXT:     affine.store %zero
// CHECK:      affine.for %i =
// CHECK-NEXT:   affine.for %j =
// CHECK-NEXT:     affine.for %k =
// REMARK-DAG: @initialised: affine.for #1 (%i): distributed into 2 loops
func.func @initialised(%m: memref<?x?xf32>, %n: index, %zero: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.store %zero, %m[%i, %j] : memref<?x?xf32>
      affine.for %k = 0 to %n {
        %x = affine.load %m[%i, %j] : memref<?x?xf32>
        affine.store %x, %m[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}

// The second statement feeds the first, so it goes first. Both compute the value that they share.
// CHECK-LABEL: @reordered
// CHECK:      arith.negf
// CHECK-NEXT: affine.store %{{.*}}, %b[
// CHECK:      arith.negf
// CHECK:      affine.store %{{.*}}, %a[
func.func @reordered(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>) {
  affine.for %i = 1 to 8 {
    %x = affine.load %c[%i] : memref<?xf32>
    %shared = arith.negf %x : f32
    %y = affine.load %b[%i - 1] : memref<?xf32>
    %sum = arith.addf %y, %shared : f32
    affine.store %sum, %a[%i] : memref<?xf32>
    affine.store %shared, %b[%i] : memref<?xf32>
  }
  return
}

// A slot goes with the ops that use it.
// CHECK-LABEL: @slot
// CHECK-NEXT: affine.for %i_part1 = 0 to 8 {
// CHECK:      %r = affine.for %i = 0 to 8 iter_args(
func.func @slot(%a: memref<?xf32>, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) {
    affine.store %x, %a[%i] : memref<?xf32>
    %next = arith.addf %s, %x : f32
    affine.yield %next : f32
  }
  return %r : f32
}

// REMARK-DAG: @circle: {{.*}} its statements form a dependence cycle: the store to %b {{.*}} at distance (1)
func.func @circle(%a: memref<?xf32>, %b: memref<?xf32>) {
  affine.for %i = 1 to 8 {
    %x = affine.load %b[%i - 1] : memref<?xf32>
    affine.store %x, %a[%i] : memref<?xf32>
    %y = affine.load %a[%i] : memref<?xf32>
    affine.store %y, %b[%i] : memref<?xf32>
  }
  return
}

// REMARK-DAG: @call: {{.*}} not distributed: test.op may have any effect
func.func @call(%a: memref<?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<?xf32>
    "test.op"() : () -> ()
  }
  return
}
