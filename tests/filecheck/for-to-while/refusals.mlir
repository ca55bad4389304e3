// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'for-to-while{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Loops that are not lowered. The second RUN line checks that the IR is unchanged.

// An affine.for has to go through affine-to-scf first.
// CHECK:       @affine: affine.for #1 (%i): not lowered: the pass lowers only scf.for; run affine-to-scf first
func.func @affine() {
  affine.for %i = 0 to 4 {
  }
  func.return
}

// -----

// A parallel loop has to be made sequential first.
// CHECK:       @parallel: scf.parallel #1 (%i): not lowered: scf.while cannot express a parallel loop; try parallel-to-for first
func.func @parallel(%lb: index, %ub: index, %step: index) {
  scf.parallel (%i) = (%lb) to (%ub) step (%step) {}
  return
}

// -----

// The result of an scf.while would not be a valid symbol here, and the load cannot be lowered.
// CHECK:       @result_used_as_symbol: scf.for #2 (%j): not lowered: a result would stop being an affine symbol, and affine.vector_load is on
func.func @result_used_as_symbol(%a: memref<8xf32, strided<[2]>>, %n: index) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 4 {
    %last = scf.for %j = %c1 to %n step %c1 iter_args(%seen = %n) -> index {
      scf.yield %j : index
    }
    %v = affine.vector_load %a[%last] : memref<8xf32, strided<[2]>>, vector<4xf32>
  }
  return
}
