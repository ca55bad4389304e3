// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'scf-to-cf{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Ops that are not lowered. The second RUN line checks that the IR is unchanged.

// The body of an affine.for must be a single block.
// CHECK:       @one_block_only: scf.for #2 (%j): not lowered: affine.for may not allow more than one block
func.func @one_block_only(%n: index) {
  affine.for %i = 0 to 4 {
    scf.for %j = %i to %n step %n {
    }
  }
  func.return
}

// -----

// The pass does not know where this terminator branches to.
// CHECK:       @unknown_terminator: scf.execute_region #1: not lowered: a region ends in an unknown terminator
func.func @unknown_terminator() {
  scf.execute_region {
    "unknown.exit"() : () -> ()
  }
  return
}

// -----

// An scf.forall with shared outputs has to be bufferized first. The loops inside it stay too.
// CHECK:       @shared_outputs: scf.forall #1 (%i): not lowered: it has shared outputs
func.func @shared_outputs(%t: tensor<8xf32>, %part: tensor<1xf32>, %n: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.forall (%i) in (8) shared_outs(%out = %t) -> (tensor<8xf32>) {
    scf.for %j = %c0 to %n step %c1 {
      scf.for %k = %c0 to %n step %c1 {}
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
