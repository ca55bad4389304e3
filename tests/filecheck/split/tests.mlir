// RUN: loopxform-opt %s --split-input-file -p 'split{verify-each=true}' -o %t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect --split-input-file %t.mlir %}

// The point is clamped to the range, and the second part continues the first one's iter_args.
// CHECK-LABEL: @select
// CHECK:      %[[BELOW:.*]] = arith.cmpi slt, %k, %n
// CHECK-NEXT: %[[END:.*]] = arith.select %[[BELOW]], %k, %n
// CHECK-NEXT: %[[FIRST:.*]] = scf.for %i = %c0 to %[[END]] step %c1 iter_args(%[[S:.*]] = %a)
// CHECK-NEXT:   arith.addf %[[S]], %a
// CHECK:      %[[ABOVE:.*]] = arith.cmpi slt, %c0, %k
// CHECK-NEXT: %[[START:.*]] = arith.select %[[ABOVE]], %k, %c0
// CHECK-NEXT: %[[SECOND:.*]] = scf.for %i_rest = %[[START]] to %n step %c1 iter_args(%[[T:.*]] = %[[FIRST]])
// CHECK-NEXT:   arith.addf %[[T]], %b
// CHECK:      return %[[SECOND]]
func.func @select(%n: index, %k: index {llvm.noundef}, %a: f32, %b: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %a) -> (f32) {
    %test = arith.cmpi slt, %i, %k : index
    %x = arith.select %test, %a, %b : f32
    %new = arith.addf %sum, %x : f32
    scf.yield %new : f32
  }
  func.return %r : f32
}

// -----

// %k may be poison if the loop is empty, so the parts run only if it is not.
// CHECK-LABEL: @guarded
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT: scf.if %[[RUNS]] {
// CHECK:        scf.for %i =
// CHECK-NEXT:     memref.store %x, %A[%i]
// CHECK-NEXT:   }
// CHECK:        scf.for %i_rest =
// CHECK-NEXT:     memref.store %y, %A[%i_rest]
func.func @guarded(%n: index, %k: index, %A: memref<?xf32>, %x: f32, %y: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %test = arith.cmpi slt, %i, %k : index
    scf.if %test {
      memref.store %x, %A[%i] : memref<?xf32>
    } else {
      memref.store %y, %A[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// An equality gives its iteration a loop of its own.
// CHECK-LABEL: @diagonal
// CHECK:      affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
// CHECK-NEXT:   affine.store %y, %A[%i, %j]
// CHECK:      affine.for %[[ON:.*]] = affine_map<(d0) -> (d0)>(%i) to affine_map<(d0) -> ((d0 + 1))>(%i) {
// CHECK-NEXT:   affine.store %x, %A[%i, %[[ON]]]
// CHECK:      affine.for %[[PAST:.*]] = affine_map<(d0) -> ((d0 + 1))>(%i) to %n {
// CHECK-NEXT:   affine.store %y, %A[%i, %[[PAST]]]
func.func @diagonal(%n: index, %A: memref<?x?xf32>, %x: f32, %y: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.if affine_set<(i, j) : (i - j == 0)>(%i, %j) {
        affine.store %x, %A[%i, %j] : memref<?x?xf32>
      } else {
        affine.store %y, %A[%i, %j] : memref<?x?xf32>
      }
    }
  }
  func.return
}

// -----

// The second part starts at the first index that the loop takes after the point.
// CHECK-LABEL: @between_iterations
// CHECK:      affine.for %i = 1 to 6 step 4 {
// CHECK-NEXT: }
// CHECK-NEXT: affine.for %i_rest = 9 to 30 step 4 {
// CHECK-NEXT:   affine.store %x, %A[%i_rest]
func.func @between_iterations(%A: memref<?xf32>, %x: f32) {
  affine.for %i = 1 to 30 step 4 {
    affine.if affine_set<(i) : (2 * i - 11 >= 0)>(%i) {
      affine.store %x, %A[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// Full tiles are separated from the partial one.
// CHECK-LABEL: @tiles
// CHECK:      affine.for %t = 0 to 69 step 32 {
// CHECK-NEXT:   affine.for %{{.*}} = affine_map<(d0) -> (d0)>(%t) to affine_map<(d0) -> ((d0 + 32))>(%t) {
// CHECK:      affine.for %t_rest = 96 to 100 step 32 {
// CHECK-NEXT:   affine.for %{{.*}} = affine_map<(d0) -> (d0)>(%t_rest) to 100 {
func.func @tiles(%A: memref<?xf32>, %x: f32) {
  affine.for %t = 0 to 100 step 32 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t) -> (t + 32, 100)>(%t) {
      affine.store %x, %A[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// A skewed guard leaves an affine steady state. %n is clamped, as `2 * %t + %n` may overflow.
// CHECK-LABEL: @skewed
// CHECK:      %[[N:.*]] = arith.select %{{.*}}, %{{.*}}, %{{[0-9]+}} : index
// CHECK-NEXT: affine.for %t
// CHECK-NOT:  affine.if
// CHECK:        affine.for %i_rest = affine_map<(d0) -> (((d0 * 2) + 1))>(%t) to min affine_map<(d0)[s0] -> (1000, ((s0 + (d0 * 2)) + -1))>(%t)[%[[N]]] {
// CHECK-NEXT:     affine.store %x, %A[%i_rest]
// CHECK-NOT:  affine.if
func.func @skewed(%n: index, %A: memref<?xf32>, %x: f32) {
  affine.for %t = 0 to 10 {
    affine.for %i = 0 to 1000 {
      affine.if affine_set<(i, t)[n] : (i - 2 * t - 1 >= 0, n - 2 - i + 2 * t >= 0)>(%i, %t)[%n] {
        affine.store %x, %A[%i] : memref<?xf32>
      }
    }
  }
  func.return
}
