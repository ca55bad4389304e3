// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'fuse{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// The second loop reads what an earlier iteration of the first wrote, so they can be fused.
// REMARK: @producer: affine.for #1 (%i): fused 2 loops
// CHECK-LABEL: @producer(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:    %y = affine.load %m[%i + -1]
// CHECK-NEXT:    %z = arith.addf %y, %x
// CHECK-NEXT:  }
// CHECK-NEXT:  return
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

// -----

// The fused loop has all iter_args. Of the ops between, %one moves before it and %twice after.
// CHECK-LABEL: @iter_args(
// CHECK-NEXT:  %c0 = arith.constant 0 : index
// CHECK-NEXT:  %c1 = arith.constant 1 : index
// CHECK-NEXT:  %one = arith.constant 1 : index
// CHECK-NEXT:  %a, %b = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0, %product = %one) -> (index, index) {
// CHECK-NEXT:    %next = arith.addi %sum, %i : index
// CHECK-NEXT:    %[[NEXT_1:.*]] = arith.muli %product, %i
// CHECK-NEXT:    scf.yield %next, %[[NEXT_1]]
// CHECK-NEXT:  }
// CHECK-NEXT:  %twice = arith.addi %a, %a : index
// CHECK-NEXT:  return %twice, %b
func.func @iter_args(%n: index) -> (index, index) {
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

// -----

// The second loop reads what a later iteration of the first writes.
// REMARK: @reads_later_element: {{.*}} not fused: the store to %m {{.*}} is read by the load {{.*}} at distance (-1)
// CHECK-LABEL: @reads_later_element(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    %y = affine.load %m[%j + 1]
// CHECK-NEXT:    %z = arith.addf %y, %x
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @reads_later_element(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j + 1] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  }
  return
}

// -----

// A load between the loops can move neither before the first nor after the second.
// REMARK: @op_in_between: {{.*}} not fused: affine.load depends on an earlier loop, and the next loop depends on it
// CHECK-LABEL: @op_in_between(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  %w = affine.load %m[3]
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    %y = affine.load %m[%j]
// CHECK-NEXT:    %z = arith.addf %y, %w
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @op_in_between(%m: memref<?xf32>, %n: index, %x: f32) {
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

// -----

// An op with unknown effects between the loops prevents fusion.
// REMARK: @call: {{.*}} not fused: test.op may have any effect
// CHECK-LABEL: @call(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  "test.op"()
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    %y = affine.load %m[%j]
// CHECK-NEXT:    %z = arith.addf %y, %x
// CHECK-NEXT:  }
// CHECK-NEXT:  return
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

// -----

// Loops with different bounds are not fused.
// REMARK: @other_range: {{.*}} not fused: no loop with the same bounds and step follows it
// CHECK-LABEL: @other_range(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %j = 0 to 8 {
// CHECK-NEXT:    %y = affine.load %m[%j]
// CHECK-NEXT:    %z = arith.addf %y, %x
// CHECK-NEXT:  }
// CHECK-NEXT:  return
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

// -----

// Loops with different attributes are not fused.
// REMARK: @attributes: {{.*}} not fused: loop %j has different attributes
// CHECK-LABEL: @attributes(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:  }{{$}}
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    %y = affine.load %m[%j]
// CHECK-NEXT:    %z = arith.addf %y, %x
// CHECK-NEXT:  } {pipeline}
// CHECK-NEXT:  return
func.func @attributes(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    %y = affine.load %m[%j] : memref<?xf32>
    %z = arith.addf %y, %x : f32
  } {pipeline}
  return
}

// -----

// The second loop uses a result of the first.
// REMARK: @needs_result: {{.*}} not fused: loop %j uses a result of an earlier loop
// CHECK-LABEL: @needs_result(
// CHECK-NEXT:  %a = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) {
// CHECK-NEXT:    affine.yield %x
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %j = 0 to 8 {
// CHECK-NEXT:    %y = arith.negf %a
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @needs_result(%x: f32) {
  %a = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) { affine.yield %x : f32 }
  affine.for %j = 0 to 8 { %y = arith.negf %a : f32 }
  return
}

// -----

// An iteration of a parallel loop may depend only on the same iteration of the other loop.
// REMARK: @parallel: {{.*}} not fused: {{.*}} at distance (1)
// CHECK-LABEL: @parallel(
// CHECK-NEXT:  "affine.parallel"() {{.*}}lowerBoundsMap = affine_map<() -> (0)>{{.*}}upperBoundsMap = affine_map<() -> (8)>{{.*}}steps = [1 : i64]
// CHECK-NEXT:  ^bb0(%i: index):
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:    affine.yield
// CHECK-NEXT:  })
// CHECK-NEXT:  "affine.parallel"() {{.*}}lowerBoundsMap = affine_map<() -> (0)>{{.*}}upperBoundsMap = affine_map<() -> (8)>{{.*}}steps = [1 : i64]
// CHECK-NEXT:  ^bb0(%j: index):
// CHECK-NEXT:    %y = affine.load %m[%j + -1]
// CHECK-NEXT:    %z = arith.addf %y, %x
// CHECK-NEXT:    affine.yield
// CHECK-NEXT:  })
// CHECK-NEXT:  return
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
