// RUN: loopxform-opt %s -p 'split{loop=i remarks=true},split{loop=short at=8},split{loop=short at=k}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s | diff %t.mlir -

// The program only branches on %k if %c holds.
// CHECK-LABEL: @conditional_test: affine.for #1 (%i):
// CHECK-SAME: not split: %k may be poison, and a loop bound must not be; mark the function argument that it comes from with llvm.noundef
func.func @conditional_test(%k: index, %c: i1, %A: memref<?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    scf.if %c {
      affine.if affine_set<(i)[k] : (k - i >= 0)>(%i)[%k] {
        affine.store %x, %A[%i] : memref<?xf32>
      }
    }
  }
  func.return
}

// A select on poison gives poison, which may be stored.
// CHECK-LABEL: @stored_select: affine.for #1 (%i):
// CHECK-SAME: not split: %k may be poison
func.func @stored_select(%k: index, %A: memref<?xf32>, %x: f32, %y: f32) {
  affine.for %i = 0 to 8 {
    %test = arith.cmpi slt, %i, %k : index
    %z = arith.select %test, %x, %y : f32
    affine.store %z, %A[%i] : memref<?xf32>
  }
  func.return
}

// The sum wraps, so the test changes its outcome twice.
// CHECK-LABEL: @wrapping: scf.for #1 (%i):
// CHECK-SAME: not split: no test, min or max in it changes its outcome at a loop-invariant point
func.func @wrapping(%A: memref<i1>) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c100 = arith.constant 100 : i8
  scf.for %i = %c0 to %c100 step %c1 : i8 {
    %sum = arith.addi %i, %c100 : i8
    %test = arith.cmpi sgt, %sum, %c100 : i8
    memref.store %test, %A[] : memref<i1>
  }
  func.return
}

// A parallel loop is left alone.
// CHECK-LABEL: @parallel: affine.parallel #1 (%i):
// CHECK-SAME: not split: it is a parallel loop
func.func @parallel() {
  affine.parallel (%i) = (0) to (8) {
  }
  func.return
}

// The point is past the end, and then the name is unknown.
// CHECK-LABEL: @bad_points: affine.for #1 (%short):
// CHECK-SAME: not split: all of its iterations are on one side of the point
// CHECK-NEXT: not split: no value named %k is defined before the loop
func.func @bad_points() {
  affine.for %short = 0 to 8 {
  }
  func.return
}
