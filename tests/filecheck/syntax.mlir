// REQUIRES: mlir
// RUN: %mlir-opt %s --split-input-file --mlir-print-op-generic --mlir-print-local-scope >%t.expected
// RUN: loopxform-opt %s --split-input-file | %mlir-opt --split-input-file --mlir-print-op-generic --mlir-print-local-scope | diff %t.expected -

// loopxform-opt reads and prints custom syntax that xDSL lacks, or would change. The RUN lines check
// that mlir-opt sees the same program in the input and in the output.

// DMA and prefetch ops keep their maps, optional operands and attributes.
func.func @transfers(%from: memref<40x8xf32>, %to: memref<2x8xf32, 1>, %tag: memref<1xi32>, %n: index) {
  affine.for %i = 0 to 4 {
    affine.dma_start %from[%i + 1, symbol(%n)], %to[0, %i], %tag[0], %n : memref<40x8xf32>, memref<2x8xf32, 1>, memref<1xi32>
    affine.dma_start %from[%i, 0], %to[1, 0], %tag[0], %n, %i, %n : memref<40x8xf32>, memref<2x8xf32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
    affine.prefetch %from[%i, 3], write, locality<1>, instr {note} : memref<40x8xf32>
  }
  return
}

// -----

// An scf.forall keeps its bounds, its mapping and its shared outputs.
func.func @forall(%t: tensor<?x8xf32>, %row: tensor<4xf32>, %n: index) -> tensor<?x8xf32> {
  scf.forall (%i) = (%n) to (9) step (2) {} {mapping = [#gpu.thread<x>], note}
  %r = scf.forall (%i, %j) in (%n, 2) shared_outs(%out = %t) -> (tensor<?x8xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %out[%i, %j] [1, 4] [1, 2] : tensor<4xf32> into tensor<?x8xf32>
    }
  }
  return %r : tensor<?x8xf32>
}

// -----

// An identity layout, a subtraction in a map and an index-typed LLVM constant keep their meaning.
func.func @spellings(%m: memref<4xf32, affine_map<(d0) -> (d0)>, 0>, %a: index, %b: index) -> i64 {
  %0 = affine.apply affine_map<(d0, d1) -> (4 - (d0 + d1) * 2)>(%a, %b)
  %1 = memref.load %m[%0] : memref<4xf32>
  %2 = llvm.mlir.constant(2 : index) : i64
  return %2 : i64
}
