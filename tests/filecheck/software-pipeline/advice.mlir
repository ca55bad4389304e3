// RUN: loopxform-opt %s -p 'software-pipeline{remarks=true}' 2>&1 >/dev/null | FileCheck %s
// RUN: loopxform-opt %s -p 'multi-buffer{factor=3},software-pipeline{stages=3 remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=AFTER

// The next copy would overwrite what this iteration has yet to read, which more buffers avoid.
// CHECK-LABEL: @one_buffer: affine.for #1 (%i):
// CHECK-SAME: not pipelined: nothing can run early: the load from %t {{.*}} overwritten by the write to %t {{.*}}; try multi-buffer on this loop first{{$}}
// AFTER-LABEL: @one_buffer: affine.for #1 (%i):
// AFTER-SAME: pipelined in 3 stages, and 1 load or copy runs early{{$}}
func.func @one_buffer(%a: memref<4xf32>, %b: memref<8xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    memref.copy %a, %t : memref<4xf32> to memref<4xf32>
    %x = affine.load %t[1] : memref<4xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}

// The source of the copy is written too, so more buffers would not help, and are not suggested.
// CHECK-LABEL: @source_changes: affine.for #1 (%i):
// CHECK-SAME: not pipelined: nothing can run early: {{[^;]*$}}
func.func @source_changes(%a: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 8 {
    memref.copy %a, %t : memref<4xf32> to memref<4xf32>
    %x = affine.load %t[1] : memref<4xf32>
    affine.store %x, %a[2] : memref<4xf32>
  }
  func.return
}

// One load goes early, and the remark says what keeps the other in the last stage.
// CHECK-LABEL: @one_of_two: affine.for #1 (%i):
// CHECK-SAME: 1 load or copy runs early; another cannot, because the store to %c {{.*}} the load from %b {{.*}} use noalias=true
func.func @one_of_two(%a: memref<8xf32> {llvm.noalias}, %b: memref<8xf32>, %c: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %y = affine.load %b[%i] : memref<8xf32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %c[%i] : memref<8xf32>
  }
  func.return
}
