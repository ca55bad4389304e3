// RUN: loopxform-opt %s --split-input-file -p 'generate-copies{noalias=true memory-space=L1 verify-each=true}' | FileCheck %s

// The halo is copied in but not out, and a buffer that is overwritten is not copied in.
// CHECK-LABEL: @stencil
// CHECK:       %[[A:.*]] = memref.alloc() : memref<10xf32, "L1">
// CHECK-NEXT:  %[[B:.*]] = memref.alloc() : memref<8xf32, "L1">
// CHECK:       affine.for %t
// CHECK:         %[[IN:.*]] = memref.subview %a[%{{.*}}] [10] [1]
// CHECK-NEXT:    "memref.copy"(%[[IN]], %[[A]])
// CHECK-NEXT:    affine.for %i
// CHECK-NEXT:      affine.load %[[A]][%i + %t * -1]
// CHECK-NEXT:      affine.load %[[A]][%i + %t * -1 + 2]
// CHECK-NEXT:      affine.store %{{.*}}, %[[B]][%i + %t * -1]
// CHECK:         %[[OUT:.*]] = memref.subview %b[%t] [8] [1]
// CHECK-NEXT:    "memref.copy"(%[[B]], %[[OUT]])
// CHECK-NEXT:  }
// CHECK-NEXT:  memref.dealloc %[[A]]
func.func @stencil(%a: memref<?xf32>, %b: memref<?xf32>) {
  affine.for %t = 1 to 65 step 8 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to affine_map<(t) -> (t + 8)>(%t) {
      %x = affine.load %a[%i - 1] : memref<?xf32>
      %y = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %y, %b[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// The inner loop may be empty, and skips every other element, so those are copied in too.
// CHECK-LABEL: @strided_store
// CHECK:       %[[A:.*]] = memref.alloc() : memref<1x15xf32, "L1">
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %{{.*}}, %end
// CHECK-NEXT:  scf.if %[[RUNS]]
// CHECK:         "memref.copy"(%a_part, %a_local_part)
// CHECK:       scf.for %j
// CHECK:       scf.if %[[RUNS]]
// CHECK:         "memref.copy"(%a_local_part{{.*}}, %a_part{{.*}})
func.func @strided_store(%a: memref<?x?xf32>, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %end = arith.minsi %n, %c16 : index
  affine.for %i = 0 to 8 {
    scf.for %j = %c0 to %end step %c2 {
      memref.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// Without tile loops, the outermost loop with a constant footprint gets the copies. The two rows
// that it reads get a local buffer each.
// CHECK-LABEL: @two_rows
// CHECK:       affine.for %i
// CHECK-NEXT:  affine.for %j
// CHECK-NEXT:    memref.subview %a[%i, 0] [1, 32]
// CHECK-NEXT:    memref.copy
// CHECK-NEXT:    memref.subview %a[%j, 0] [1, 32]
func.func @two_rows(%a: memref<?x32xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to 32 {
        %x = affine.load %a[%i, %k] : memref<?x32xf32>
        %y = affine.load %a[%j, %k] : memref<?x32xf32>
      }
    }
  }
  return
}

// -----

// Each iteration of a parallel loop has its own buffers, which linalg ops use through new views.
// The fill makes a copy in unnecessary.
// CHECK-LABEL: @parallel_linalg
// CHECK:       scf.parallel
// CHECK-NOT:     memref.copy
// CHECK:         %[[C:.*]] = memref.alloc() : memref<4x8xf32, "L1">
// CHECK-NOT:     memref.copy
// CHECK:         %[[TILE:.*]] = memref.subview %[[C]][0, 0] [4, 8]
// CHECK-NEXT:    linalg.fill {{.*}} outs(%[[TILE]]
// CHECK:         "memref.copy"(%[[C]], %c_part)
// CHECK-NEXT:    memref.dealloc %[[C]]
// CHECK-NEXT:    scf.reduce
func.func @parallel_linalg(%c: memref<64x8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  scf.parallel (%t) = (%c0) to (%c64) step (%c4) {
    %tile = memref.subview %c[%t, 0] [4, 8] [1, 1] : memref<64x8xf32> to memref<4x8xf32, strided<[8, 1], offset: ?>>
    linalg.fill ins(%x : f32) outs(%tile : memref<4x8xf32, strided<[8, 1], offset: ?>>)
    %y = memref.load %tile[%c0, %c4] : memref<4x8xf32, strided<[8, 1], offset: ?>>
  }
  return
}

// -----

// A padded read is cut at the ends of the buffer.
// CHECK-LABEL: @padding
// CHECK:       memref.dim %a
// CHECK:       scf.if
// CHECK:         "memref.copy"(%a_part, %a_local_part)
// CHECK:       affine.for %k
func.func @padding(%a: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %k = 0 to 3 {
      affine.if affine_set<(i, k)[n] : (i + k - 1 >= 0, n - i - k >= 0)>(%i, %k)[%n] {
        %x = affine.load %a[%i + %k - 1] : memref<?xf32>
      }
    }
  }
  return
}

// -----

// A subscript that repeats the edge, or that halves the index, stays close to the tile.
// CHECK-LABEL: @edge_and_half
// CHECK:       memref.alloc() : memref<9xf32, "L1">
// CHECK-NEXT:  memref.alloc() : memref<4xf32, "L1">
func.func @edge_and_half(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  affine.for %t = 0 to %n step 7 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to affine_map<(t) -> (t + 7)>(%t) {
      %left = affine.max affine_map<(i) -> (i - 1, 0)>(%i)
      %x = memref.load %a[%left] : memref<?xf32>
      %y = affine.load %a[%i + 1] : memref<?xf32>
      %z = affine.load %b[%i floordiv 2] : memref<?xf32>
    }
  }
  return
}

// -----

// The op on the whole buffer must not see all of the larger local buffer.
// CHECK-LABEL: @bounded_size
// CHECK:       %[[LOCAL:.*]] = memref.alloc() : memref<8xf32, "L1">
// CHECK:       %[[VIEW:.*]] = memref.subview %[[LOCAL]][0] [%size] [1]
// CHECK-NEXT:  linalg.fill {{.*}} outs(%[[VIEW]]
func.func @bounded_size(%n: index, %x: f32) {
  %size = affine.min affine_map<()[n] -> (n, 8)>()[%n]
  %a = memref.alloc(%size) : memref<?xf32>
  affine.for %i = 0 to 4 {
    linalg.fill ins(%x : f32) outs(%a : memref<?xf32>)
  }
  return
}
