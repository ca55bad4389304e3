// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'version-loops{remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.mlir

// The loop carries a dependence even if the buffers are apart.
// REMARK: @recurrence: affine.for #1 (%i): not versioned: no pass declines it only because buffers may overlap
// CHECK-LABEL: @recurrence(
// CHECK-NOT:   scf.if
func.func @recurrence(%a: memref<8xf32>, %b: memref<9xf32>) {
  affine.for %i = 0 to 8 {
    %u = affine.load %a[%i] : memref<8xf32>
    %v = affine.load %b[7 - %i] : memref<9xf32>
    %x = arith.addf %u, %v : f32
    affine.store %x, %b[%i] : memref<9xf32>
  }
  func.return
}

// -----

// Addresses in different memory spaces cannot be compared.
// REMARK: @spaces: affine.for #1 (%i): not versioned: %a and %b are in different memory spaces
// CHECK-LABEL: @spaces(
// CHECK-NOT:   scf.if
func.func @spaces(%a: memref<8xf32, 1>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32, 1>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}

// -----

// An unranked memref has no strides to read.
// REMARK: @unranked: affine.for #1 (%i): not versioned: %a is unranked
// CHECK-LABEL: @unranked(
// CHECK-NOT:   scf.if
func.func @unranked(%a: memref<*xf32>, %b: memref<8xf32>) {
  %r = memref.cast %a : memref<*xf32> to memref<8xf32>
  affine.for %i = 0 to 8 {
    %x = affine.load %r[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}

// -----

// A layout map need not be strided.
// REMARK: @layout: affine.for #1 (%i): not versioned: the layout of %a is not given as strides
// CHECK-LABEL: @layout(
// CHECK-NOT:   scf.if
func.func @layout(%a: memref<8xf32, affine_map<(d0) -> (d0 floordiv 2, d0 mod 2)>>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32, affine_map<(d0) -> (d0 floordiv 2, d0 mod 2)>>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}

// -----

// A target may pack i1, or give each a byte.
// REMARK: @bits: affine.for #1 (%i): not versioned: %a has i1 elements, whose size depends on the target
// CHECK-LABEL: @bits(
// CHECK-NOT:   scf.if
func.func @bits(%a: memref<8xi1>, %b: memref<8xi1>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi1>
    affine.store %x, %b[%i] : memref<8xi1>
  }
  func.return
}

// -----

// The test would always fail for a constant stride of 0.
// REMARK: @broadcast: affine.for #1 (%i): not versioned: the strides of %b are constants that may make its elements overlap
// CHECK-LABEL: @broadcast(
// CHECK-NOT:   scf.if
func.func @broadcast(%a: memref<8xf32>, %b: memref<8xf32, strided<[0]>>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32, strided<[0]>>
  }
  func.return
}

// -----

// The view is larger than the argument, so the argument's sizes say too little.
// REMARK: @reinterpreted: affine.for #1 (%i): not versioned: the load from %r may be outside the bounds of the buffer that would be tested
// CHECK-LABEL: @reinterpreted(
// CHECK-NOT:   scf.if
func.func @reinterpreted(%a: memref<1xf32>, %b: memref<8xf32>) {
  %r = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [1] : memref<1xf32> to memref<8xf32>
  affine.for %i = 0 to 8 {
    %x = affine.load %r[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}

// -----

// Stencil code reads past the end of a view that it was given.
// REMARK: @halo: affine.for #1 (%i): not versioned: the load from %a may be outside the bounds of the buffer that would be tested
// CHECK-LABEL: @halo(
// CHECK-NOT:   scf.if
func.func @halo(%a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i + 1] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}

// -----

// The same holds for an access in a callee.
// REMARK: @callee: affine.for #1 (%i): not versioned: the read of %a in a call may be outside the memref's bounds
// CHECK-LABEL: @callee(
// CHECK-NOT:   scf.if
func.func private @before(%m: memref<8xf32>) -> f32 {
  %x = affine.load %m[-1] : memref<8xf32>
  func.return %x : f32
}
func.func @callee(%a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = func.call @before(%a) : (memref<8xf32>) -> f32
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}

// -----

// Threads with different arguments would wait at different barriers.
// REMARK: @barrier: affine.for #1 (%i): not versioned: gpu.barrier cannot be copied
// CHECK-LABEL: @barrier(
// CHECK-NOT:   scf.if
func.func @barrier(%a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    "gpu.barrier"() : () -> ()
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  func.return
}
