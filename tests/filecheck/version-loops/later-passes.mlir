// RUN: loopxform-opt %s --split-input-file -p parallelize | FileCheck %s

// A condition that implies the test is enough.
// CHECK-LABEL: @conjunction(
// CHECK:       affine.parallel
func.func @conjunction(%a: memref<8xf32>, %b: memref<8xf32>, %flag: i1) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "conjunction"} : i1
  %both = arith.andi %flag, %disjoint : i1
  scf.if %both {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}

// -----

// The test holds in the else region of its negation.
// CHECK-LABEL: @swapped(
// CHECK:       affine.parallel
func.func @swapped(%a: memref<8xf32>, %b: memref<8xf32>) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "swapped"} : i1
  %true = arith.constant true
  %not = arith.xori %disjoint, %true : i1
  scf.if %not {
  } else {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}

// -----

// Nothing is known where the test has failed.
// CHECK-LABEL: @failed(
// CHECK:       affine.for %i
func.func @failed(%a: memref<8xf32>, %b: memref<8xf32>) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "failed"} : i1
  scf.if %disjoint {
  } else {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}

// -----

// Nothing is known under the negation of the test.
// CHECK-LABEL: @negated(
// CHECK:       affine.for %i
func.func @negated(%a: memref<8xf32>, %b: memref<8xf32>) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "negated"} : i1
  %true = arith.constant true
  %not = arith.xori %disjoint, %true : i1
  scf.if %not {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}

// -----

// A condition that can hold without the test is not enough.
// CHECK-LABEL: @disjunction(
// CHECK:       affine.for %i
func.func @disjunction(%a: memref<8xf32>, %b: memref<8xf32>, %flag: i1) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "disjunction"} : i1
  %either = arith.ori %flag, %disjoint : i1
  scf.if %either {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}

// -----

// The test says nothing about a third buffer.
// CHECK-LABEL: @third(
// CHECK:       affine.for %i
func.func @third(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "third"} : i1
  scf.if %disjoint {
    affine.for %i = 0 to 8 {
      %x = affine.load %c[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}

// -----

// A reinterpret_cast can reach outside the bytes that were tested.
// CHECK-LABEL: @reinterpreted(
// CHECK:       affine.for %i
func.func @reinterpreted(%a: memref<8xf32>, %b: memref<8xf32>) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "reinterpreted"} : i1
  %r = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [1] : memref<8xf32> to memref<8xf32>
  scf.if %disjoint {
    affine.for %i = 0 to 8 {
      %x = affine.load %r[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}

// -----

// A test from another function may have covered only parts of the buffers.
// CHECK-LABEL: @inlined(
// CHECK:       affine.for %i
func.func @inlined(%a: memref<8xf32>, %b: memref<8xf32>) {
  %last = arith.constant 31 : index
  %p = memref.extract_aligned_pointer_as_index %a : memref<8xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<8xf32> -> index
  %up = arith.subi %q, %p : index
  %down = arith.subi %p, %q : index
  %a_ends = arith.cmpi ult, %last, %up : index
  %b_ends = arith.cmpi ult, %last, %down : index
  %disjoint = arith.andi %a_ends, %b_ends {loopxform.disjoint = "callee"} : i1
  scf.if %disjoint {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
  }
  func.return
}
