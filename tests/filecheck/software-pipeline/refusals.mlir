// RUN: loopxform-opt %s -p 'software-pipeline{stage-from=stage remarks=true},software-pipeline{factor-from=stages remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s | diff %t.mlir -

// Stages that are assigned by hand must not put an op before its operand.
// CHECK-LABEL: @before_operand:
// CHECK-SAME: not pipelined: affine.store in stage 0 needs %x, which affine.load computes only in stage 1
func.func @before_operand(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] {stage = 1} : memref<64xindex>
    affine.store %x, %m[%i] {stage = 0} : memref<64xindex>
  }
  func.return
}

// They must not swap two accesses of one iteration either.
// CHECK-LABEL: @same_iteration:
// CHECK-SAME: not pipelined: the store to %m {{.*}} is read by the load from %m {{.*}} at distance (0)
func.func @same_iteration(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    affine.store %i, %m[%i] {stage = 1} : memref<64xindex>
    %x = affine.load %m[%i] {stage = 0} : memref<64xindex>
  }
  func.return
}

// A distance of two iterations allows two stages, but not three.
// CHECK-LABEL: @distance:
// CHECK-SAME: not pipelined: the store to %m {{.*}} at distance (6)
func.func @distance(%m: memref<64xindex>) {
  affine.for %i = 0 to 32 step 3 {
    %x = affine.load %m[%i] {stage = 0} : memref<64xindex>
    affine.store %x, %m[%i + 6] {stage = 2} : memref<64xindex>
  }
  func.return
}

// Stack memory from one iteration of the kernel is gone in the next.
// CHECK-LABEL: @early_alloca:
// CHECK-SAME: not pipelined: memref.alloca allocates on the stack
func.func @early_alloca(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %t = memref.alloca() {stage = 0} : memref<64xindex>
    affine.store %i, %t[0] : memref<64xindex>
  }
  func.return
}

// The loop is too short for the stages.
// CHECK-LABEL: @short:
// CHECK-SAME: not pipelined: it has fewer than 9 iterations
func.func @short(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] {stage = 0} : memref<64xindex>
    affine.store %x, %m[%i] {stage = 8} : memref<64xindex>
  }
  func.return
}

// The load gets what the previous iteration stored.
// CHECK-LABEL: @recurrence:
// CHECK-SAME: not pipelined: nothing can run early: the store to %m {{.*}} is read by the load from %m {{.*}} at distance (1)
func.func @recurrence(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] : memref<64xindex>
    affine.store %x, %m[%i + 1] : memref<64xindex>
  } {stages = 2}
  func.return
}

// The store to another argument may change what is loaded.
// CHECK-LABEL: @overlap:
// CHECK-SAME: not pipelined: nothing can run early: {{.*}} use noalias=true
func.func @overlap(%m: memref<64xindex>, %other: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] : memref<64xindex>
    affine.store %x, %other[%i] : memref<64xindex>
  } {stages = 2}
  func.return
}

// With a run-time step, any distance may be one iteration.
// CHECK-LABEL: @run_time_step:
// CHECK-SAME: not pipelined: nothing can run early: the store to %m
func.func @run_time_step(%m: memref<64xindex>, %s: index) {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %c40 = arith.constant 40 : index
  scf.for %i = %c0 to %c40 step %s {
    %x = memref.load %m[%i] : memref<64xindex>
    %j = arith.addi %i, %c9 : index
    memref.store %x, %m[%j] : memref<64xindex>
  } {stages = 2}
  func.return
}

// The assertion may be what keeps the next load in bounds.
// CHECK-LABEL: @assertion:
// CHECK-SAME: not pipelined: cf.assert may not return
func.func @assertion(%m: memref<64xindex>, %ok: i1) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] : memref<64xindex>
    affine.store %x, %m[%i] : memref<64xindex>
    cf.assert %ok, "stop"
  } {stages = 2}
  func.return
}

// An unknown op may print, so the next load must not trap before it.
// CHECK-LABEL: @unknown_op:
// CHECK-SAME: not pipelined: vector.print may have any effect
func.func @unknown_op(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] : memref<64xindex>
    affine.store %x, %m[%i] : memref<64xindex>
    vector.print %x : index
  } {stages = 2}
  func.return
}

// The atomic op may wait for the thread that writes the next element.
// CHECK-LABEL: @atomic:
// CHECK-SAME: not pipelined: memref.atomic_rmw may synchronize with another thread
func.func @atomic(%m: memref<64xindex>, %flag: memref<i32> {llvm.noalias}, %one: i32) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] : memref<64xindex>
    affine.store %x, %m[%i] : memref<64xindex>
    %old = memref.atomic_rmw addi %one, %flag[] : (i32, memref<i32>) -> i32
  } {stages = 2}
  func.return
}

// A copy to stack memory of the same iteration cannot run early.
// CHECK-LABEL: @copy_to_alloca:
// CHECK-SAME: not pipelined: nothing can run early: a load or copy needs the result of memref.alloca
func.func @copy_to_alloca(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %t = memref.alloca() : memref<64xindex>
    memref.copy %m, %t : memref<64xindex> to memref<64xindex>
    %x = affine.load %t[%i] : memref<64xindex>
  } {stages = 2}
  func.return
}

// The address comes from an op that does other work.
// CHECK-LABEL: @address_from_work:
// CHECK-SAME: not pipelined: nothing can run early: a load or copy needs the result of scf.execute_region, which writes
func.func @address_from_work(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %at = scf.execute_region -> index {
      affine.store %i, %m[0] : memref<64xindex>
      scf.yield %i : index
    }
    %x = memref.load %m[%at] : memref<64xindex>
  } {stages = 2}
  func.return
}

// Reading the carried tensor early would take its update along.
// CHECK-LABEL: @carried_tensor:
// CHECK-SAME: not pipelined: nothing can run early: the previous iteration updates the tensor %t
func.func @carried_tensor(%m: memref<64xindex>, %init: tensor<8xindex>) {
  %r = affine.for %i = 0 to 8 iter_args(%t = %init) -> (tensor<8xindex>) {
    %x = tensor.extract %t[%i] : tensor<8xindex>
    %new = tensor.insert %i into %t[%x] : tensor<8xindex>
    affine.yield %new : tensor<8xindex>
  } {stages = 2}
  func.return
}

// There is no work for the load to overlap with.
// CHECK-LABEL: @only_a_load:
// CHECK-SAME: not pipelined: all of its ops would be in the same stage
func.func @only_a_load(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] : memref<64xindex>
  } {stages = 2}
  func.return
}

// There is nothing to run early.
// CHECK-LABEL: @no_load:
// CHECK-SAME: not pipelined: its body has no load and no copy-in
func.func @no_load(%m: memref<64xindex>) {
  affine.for %i = 0 to 8 {
    affine.store %i, %m[%i] : memref<64xindex>
  } {stages = 2}
  func.return
}

// The number of stages has a limit.
// CHECK-LABEL: @many_stages:
// CHECK-SAME: not pipelined: it has 65 stages, and the limit is 64
func.func @many_stages(%m: memref<64xindex>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %m[%i] : memref<64xindex>
    affine.store %x, %m[%i] : memref<64xindex>
  } {stages = 65}
  func.return
}

// The distance between the first stage and the last does not fit the type.
// CHECK-LABEL: @large_step:
// CHECK-SAME: not pipelined: 2 times the step is too large for i8
func.func @large_step(%m: memref<64xindex>, %l: i8, %u: i8) {
  %s = arith.constant 64 : i8
  scf.for %i = %l to %u step %s : i8 {
    %x = affine.load %m[0] : memref<64xindex>
    affine.store %x, %m[1] : memref<64xindex>
  } {stages = 3}
  func.return
}

// The epilogue starts at a min, which is no affine index, and the prefetch cannot be lowered.
// CHECK-LABEL: @stays_affine:
// CHECK-SAME: not pipelined: affine.prefetch has no lowering
func.func @stays_affine(%m: memref<64xindex>, %f: memref<64xf32> {llvm.noalias}, %n: index) {
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 8)>()[%n] {
    %x = affine.load %f[%i] : memref<64xf32>
    affine.store %x, %f[%i] : memref<64xf32>
    affine.prefetch %m[%i], read, locality<3>, data : memref<64xindex>
  } {stages = 2}
  func.return
}
