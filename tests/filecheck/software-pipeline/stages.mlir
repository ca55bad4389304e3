// RUN: loopxform-opt %s -p 'software-pipeline{stage-from=stage},software-pipeline{factor-from=stages noalias=true}' | FileCheck %s

// With an unknown trip count, the pipeline is under a guard, and an affine loop stays affine.
// CHECK-LABEL: @unknown_count
// CHECK: scf.if
// CHECK-NEXT: %[[FIRST:.*]] = affine.load %a[
// CHECK: %[[LAST:.*]] = affine.for %i = 0 to {{.*}}[%n] iter_args(%[[X:.*]] = %[[FIRST]])
// CHECK-NEXT: %[[AHEAD:.*]] = affine.apply {{.*}}(d0 + 1){{.*}}(%i)
// CHECK-NEXT: %[[NEXT:.*]] = affine.load %a[%[[AHEAD]]]
// CHECK-NEXT: affine.store %[[X]], %b[%i]
// CHECK-NEXT: affine.yield %[[NEXT]]
// CHECK: affine.store %[[LAST]], %b[
// CHECK-NOT: else
func.func @unknown_count(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    affine.store %x, %b[%i] : memref<?xf32>
  } {stages = 2}
  func.return
}

// With three stages, a value waits in two iter_args, and a short loop runs unchanged.
// CHECK-LABEL: @three_stages
// CHECK: scf.if
// CHECK: affine.for %i = {{.*}} iter_args(%[[NEWER:.*]] = %{{.*}}, %[[OLDER:.*]] = %{{.*}}) ->
// CHECK: %[[NEXT:.*]] = affine.load
// CHECK-NEXT: affine.store %[[OLDER]], %b[%i]
// CHECK-NEXT: affine.yield %[[NEXT]], %[[NEWER]]
// CHECK: } else {
// CHECK-NEXT: affine.for %i_short = 0 to %n {
func.func @three_stages(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    affine.store %x, %b[%i] : memref<?xf32>
  } {stages = 3}
  func.return
}

// An iter_arg that the load needs is updated in the first stage, and the sum in the last.
// CHECK-LABEL: @linked_list
// CHECK: affine.for %i = 0 to 7
// CHECK-NEXT: memref.load %next[
// CHECK-NEXT: arith.addi
func.func @linked_list(%next: memref<?xindex>, %head: index) -> index {
  %r:2 = affine.for %i = 0 to 8 iter_args(%at = %head, %sum = %head) -> (index, index) {
    %more = arith.addi %sum, %at : index
    %link = memref.load %next[%at] : memref<?xindex>
    affine.yield %link, %more : index, index
  } {stages = 2}
  func.return %r#1 : index
}

// A transfer starts early, its wait stays late, and each stage computes its own slot.
// CHECK-LABEL: @dma
// CHECK: memref.dma_start
// CHECK: affine.for %i = 0 to 7 {
// CHECK: memref.dma_start
// CHECK-NEXT: %[[SLOT:.*]] = affine.apply {{.*}}(%i)
// CHECK-NEXT: memref.dma_wait{{.*}}%[[SLOT]]
// CHECK-NEXT: memref.load %local[%[[SLOT]],
func.func @dma(%a: memref<8x4xf32>, %b: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %local = memref.alloc() : memref<2x4xf32, 1>
  %tag = memref.alloc() : memref<2xi32>
  affine.for %i = 0 to 8 {
    %slot = affine.apply affine_map<(d0) -> (d0 mod 2)>(%i)
    memref.dma_start %a[%i, %c0], %local[%slot, %c0], %c4, %tag[%slot] : memref<8x4xf32>, memref<2x4xf32, 1>, memref<2xi32>
    memref.dma_wait %tag[%slot], %c4 : memref<2xi32>
    %x = memref.load %local[%slot, %c0] : memref<2x4xf32, 1>
    affine.store %x, %b[%i] : memref<8xf32>
  } {stages = 2}
  func.return
}

// A loop that only copies is a copy-in, and its buffer passes to the last stage in an iter_arg.
// CHECK-LABEL: @copy_loop
// CHECK: affine.for %i = 0 to 7 iter_args(%[[OLD:.*]] = %{{.*}}) -> (memref<4xf32>)
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: affine.store %{{.*}}, %[[NEW]][
// CHECK: affine.load %[[OLD]][3]
// CHECK: memref.dealloc %[[OLD]]
func.func @copy_loop(%a: memref<8x4xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %local = memref.alloc() : memref<4xf32>
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j] : memref<8x4xf32>
      affine.store %x, %local[%j] : memref<4xf32>
    }
    %y = affine.load %local[3] : memref<4xf32>
    affine.store %y, %b[%i] : memref<8xf32>
    memref.dealloc %local : memref<4xf32>
  } {stages = 2}
  func.return
}

// An op without a stage joins the earliest stage that needs it, and the attributes are removed.
// CHECK-LABEL: @by_hand
// CHECK: affine.for %i = 0 to 6
// CHECK: %[[X:.*]] = affine.load
// CHECK-NEXT: %[[Y:.*]] = arith.negf %[[WAITING:.*]] : f32
// CHECK-NEXT: %[[Z:.*]] = arith.mulf %[[Y]], %[[Y]] : f32
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.yield %[[X]], %[[Z]]
func.func @by_hand(%a: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] {stage = 0} : memref<8xf32>
    %y = arith.negf %x : f32
    %z = arith.mulf %y, %y {stage = 1} : f32
    affine.store %z, %a[%i] {stage = 2} : memref<8xf32>
  }
  func.return
}
