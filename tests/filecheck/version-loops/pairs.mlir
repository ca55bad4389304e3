// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'version-loops{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Each buffer must end before the other starts, counting from its own start.
// REMARK: @static: affine.for #1 (%i): versioned 1 nest on the overlap of %a and %b
// CHECK-LABEL: @static(
// CHECK-DAG:   %[[LAST_A:.*]] = arith.constant 63 : index
// CHECK-DAG:   %[[LAST_B:.*]] = arith.constant 127 : index
// CHECK:       %[[A:.*]] = "memref.extract_aligned_pointer_as_index"(%a)
// CHECK-NEXT:  %[[B:.*]] = "memref.extract_aligned_pointer_as_index"(%b)
// CHECK-NEXT:  %[[A_TO_B:.*]] = arith.subi %[[B]], %[[A]]
// CHECK-NEXT:  %[[A_ENDS:.*]] = arith.cmpi ult, %[[LAST_A]], %[[A_TO_B]]
// CHECK-NEXT:  %[[B_TO_A:.*]] = arith.subi %[[A]], %[[B]]
// CHECK-NEXT:  %[[B_ENDS:.*]] = arith.cmpi ult, %[[LAST_B]], %[[B_TO_A]]
// CHECK-NEXT:  %disjoint = arith.andi %[[A_ENDS]], %[[B_ENDS]] {loopxform.disjoint = "static"}
// CHECK-NEXT:  scf.if %disjoint {
// CHECK-NEXT:    affine.for %i = 0 to 16 {
// CHECK-NEXT:      %x = affine.load %a[%i]
// CHECK-NEXT:      affine.store %x, %b[%i]
// CHECK-NEXT:    }
// CHECK-NEXT:  } else {
// CHECK-NEXT:    affine.for %i_fallback = 0 to 16 {
// CHECK-NEXT:      %[[X:.*]] = affine.load %a[%i_fallback]
// CHECK-NEXT:      affine.store %[[X]], %b[%i_fallback]
// CHECK-NEXT:    }
// CHECK-NEXT:  }{{ ?}}{loopxform.versioned}
func.func @static(%a: memref<16xf32>, %b: memref<32xf32>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf32>
    affine.store %x, %b[%i] : memref<32xf32>
  }
  func.return
}

// -----

// The test is on the buffers behind views, and a global gets a get_global of its own.
// REMARK: @global: affine.for #1 (%i): versioned 1 nest on the overlap of %a and %g
// CHECK-LABEL: @global(
// CHECK:       "memref.extract_aligned_pointer_as_index"(%a)
// CHECK-NEXT:  %[[G:.*]] = memref.get_global @table
// CHECK-NEXT:  "memref.extract_aligned_pointer_as_index"(%[[G]])
// CHECK:       %part = memref.subview
// CHECK-NEXT:  scf.if %disjoint {
memref.global @table : memref<8xf32> = uninitialized
func.func @global(%a: memref<16xf32>) {
  %part = memref.subview %a[8] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 8>>
  affine.for %i = 0 to 8 {
    %g = memref.get_global @table : memref<8xf32>
    %x = affine.load %g[%i] : memref<8xf32>
    affine.store %x, %part[%i] : memref<8xf32, strided<[1], offset: 8>>
  }
  func.return
}

// -----

// Buffers that are only read may overlap each other.
// REMARK: @reads: affine.for #1 (%i): versioned 1 nest on the overlap of %a and %c, %b and %c{{$}}
// CHECK-LABEL: @reads(
// CHECK:       %[[BOTH:.*]] = arith.andi %disjoint, %disjoint_1 : i1
// CHECK-NEXT:  scf.if %[[BOTH]] {
func.func @reads(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %y = affine.load %b[%i] : memref<8xf32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %c[%i] : memref<8xf32>
  }
  func.return
}

// -----

// A run-time stride may be 0, so the argument is tested against itself.
// REMARK: @stride: affine.for #1 (%i): versioned 1 nest on the overlap of %a and itself
// CHECK-LABEL: @stride(
// CHECK:       memref.extract_strided_metadata %a
// CHECK:       %distinct = arith.andi {{.*}} {loopxform.distinct_elements = "stride"}
// CHECK-NEXT:  scf.if %distinct {
func.func @stride(%a: memref<8xf32, strided<[?]>>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xf32, strided<[?]>>
  }
  func.return
}

// -----

// Buffers that rotate through iter_args are tested by their initial values.
// REMARK: @rotating: affine.for #1 (%t): versioned 1 nest on the overlap of %a and %b
// CHECK-LABEL: @rotating(
// CHECK:       %[[R:.*]], %{{.*}} = scf.if %disjoint -> (memref<8xf32>, memref<8xf32>) {
// CHECK:       func.return %[[R]]
func.func @rotating(%a: memref<8xf32>, %b: memref<8xf32>) -> memref<8xf32> {
  %r, %s = affine.for %t = 0 to 9 iter_args(%old = %a, %new = %b) -> (memref<8xf32>, memref<8xf32>) {
    affine.for %i = 1 to 8 {
      %x = affine.load %old[%i - 1] : memref<8xf32>
      affine.store %x, %new[%i] : memref<8xf32>
    }
    affine.yield %new, %old : memref<8xf32>, memref<8xf32>
  }
  func.return %r : memref<8xf32>
}
