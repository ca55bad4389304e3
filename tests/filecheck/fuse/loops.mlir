// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'fuse{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// CHECK-LABEL: @producer
// CHECK-NEXT: affine.for %i = 0 to %n {
// CHECK-NEXT:   affine.store
// CHECK-NEXT:   affine.load %m[%i + -1]
// REMARK: @producer: affine.for #1 (%i): fused 2 loops
func.func @producer(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j - 1] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  }
  return
}

// The slots of both, and ops that get out of the way in either direction.
// CHECK-LABEL: @slots
// CHECK:      %one = arith.constant
// CHECK-NEXT: %a, %b = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0, %product = %one)
// CHECK:      %twice = arith.addi %a, %a
func.func @slots(%n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> (index) {
    %next = arith.addi %sum, %i : index
    scf.yield %next : index
  }
  %twice = arith.addi %a, %a : index
  %one = arith.constant 1 : index
  %b = scf.for %j = %c0 to %n step %one iter_args(%product = %one) -> (index) {
    %next = arith.muli %product, %j : index
    scf.yield %next : index
  }
  return %twice, %b : index, index
}

// REMARK: @reads_ahead: {{.*}} not fused: the store to %m {{.*}} is read by the load {{.*}} at distance (-1)
func.func @reads_ahead(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j + 1] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  }
  return
}

// REMARK: @stuck: {{.*}} not fused: affine.load depends on an earlier loop, and the next loop depends on it
func.func @stuck(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  %w = affine.load %m[3] : memref<?xf32>
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j] : memref<?xf32>
    %z = arith.addf %y, %w : f32
  }
  return
}

// REMARK: @call: {{.*}} not fused: test.op may have any effect
func.func @call(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  "test.op"() : () -> ()
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  }
  return
}

// REMARK: @other_range: {{.*}} not fused: no loop with the same bounds and step follows it
func.func @other_range(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.for %j = 0 to 8 {
    %y = affine.load %m[%j] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  }
  return
}

// REMARK: @hint: {{.*}} not fused: loop %j has different attributes
func.func @hint(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  } {pipeline}
  return
}

// REMARK: @needs_result: {{.*}} not fused: loop %j uses a result of an earlier loop
func.func @needs_result(%x: f32) {
  %a = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) { affine.yield %x : f32 }
  affine.for %j = 0 to 8 { %y = arith.negf %a : f32 }
  return
}

// A trip of a parallel loop may only depend on the same trip of the other.
// REMARK: @parallel: {{.*}} not fused: {{.*}} at distance (1)
func.func @parallel(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.parallel (%i) = (0) to (8) {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.parallel (%j) = (0) to (8) {
    %y = affine.load %m[%j - 1] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  }
  return
}
