// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'distribute{noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Splitting the inner loop and then the outer one turns an imperfect nest into two perfect ones.
// REMARK-DAG: @initialized: affine.for #1 (%i): distributed into 2 loops
// CHECK-LABEL: @initialized(
// CHECK-NEXT:  affine.for %i_part1 = 0 to %n {
// CHECK-NEXT:    affine.for %j_part1 = 0 to %n {
// CHECK-NEXT:      affine.store %zero, %m[%i_part1, %j_part1]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      affine.for %k = 0 to %n {
// CHECK-NEXT:        %x = affine.load %m[%i, %j]
// CHECK-NEXT:        affine.store %x, %m[%i, %j]
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @initialized(%m: memref<?x?xf32>, %n: index, %zero: f32) {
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

// -----

// The store to %b feeds the other statement, so its loop goes first. Both recompute %shared.
// CHECK-LABEL: @reordered(
// CHECK-NEXT:  affine.for %i_part1 = 1 to 8 {
// CHECK-NEXT:    %x = affine.load %c[%i_part1]
// CHECK-NEXT:    %shared = arith.negf %x
// CHECK-NEXT:    affine.store %shared, %b[%i_part1]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i = 1 to 8 {
// CHECK-NEXT:    %[[X_1:.*]] = affine.load %c[%i]
// CHECK-NEXT:    %[[SHARED_1:.*]] = arith.negf %[[X_1]]
// CHECK-NEXT:    %y = affine.load %b[%i + -1]
// CHECK-NEXT:    %sum = arith.addf %y, %[[SHARED_1]]
// CHECK-NEXT:    affine.store %sum, %a[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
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

// -----

// An iter_arg goes to the loop that has the ops which use it.
// CHECK-LABEL: @iter_arg(
// CHECK-NEXT:  affine.for %i_part1 = 0 to 8 {
// CHECK-NEXT:    affine.store %x, %a[%i_part1]
// CHECK-NEXT:  }
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) {
// CHECK-NEXT:    %next = arith.addf %s, %x
// CHECK-NEXT:    affine.yield %next
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
func.func @iter_arg(%a: memref<?xf32>, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) {
    affine.store %x, %a[%i] : memref<?xf32>
    %next = arith.addf %s, %x : f32
    affine.yield %next : f32
  }
  return %r : f32
}

// -----

// Statements whose dependences form a cycle stay in one loop.
// REMARK-DAG: @cycle: {{.*}} its statements form a dependence cycle: the store to %b {{.*}} at distance (1)
// CHECK-LABEL: @cycle(
// CHECK-NEXT:  affine.for %i = 1 to 8 {
// CHECK-NEXT:    %x = affine.load %b[%i + -1]
// CHECK-NEXT:    affine.store %x, %a[%i]
// CHECK-NEXT:    %y = affine.load %a[%i]
// CHECK-NEXT:    affine.store %y, %b[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @cycle(%a: memref<?xf32>, %b: memref<?xf32>) {
  affine.for %i = 1 to 8 {
    %x = affine.load %b[%i - 1] : memref<?xf32>
    affine.store %x, %a[%i] : memref<?xf32>
    %y = affine.load %a[%i] : memref<?xf32>
    affine.store %y, %b[%i] : memref<?xf32>
  }
  return
}

// -----

// An op with unknown effects prevents distribution.
// REMARK-DAG: @call: {{.*}} not distributed: test.op may have any effect
// CHECK-LABEL: @call(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    affine.store %x, %a[%i]
// CHECK-NEXT:    "test.op"()
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @call(%a: memref<?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<?xf32>
    "test.op"() : () -> ()
  }
  return
}
