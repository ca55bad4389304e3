// RUN: loopxform-opt %s --split-input-file -p 'optimize-loops{noalias=true remarks=true verify-each=true}' 2>&1 >/dev/null | FileCheck %s

// A tile of one dimension fills half of the first-level cache: 2,048 points of two f32 arrays.
// CHECK-LABEL: @line:
// CHECK-SAME: -p 'tile{function="line" loop=1 sizes=32,2048 noalias=true time=true}'
func.func @line(%a: memref<?xf32>, %b: memref<?xf32>, %steps: index, %n: index) {
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to %n {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %b[%i] : memref<?xf32>
    }
    affine.for %i = 1 to %n {
      %x = affine.load %b[%i - 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  func.return
}

// -----

// Two steps are unrolled to put the buffers back in place. Rows of constant length stay whole.
// CHECK-LABEL: @swapping:
// CHECK-SAME: -p 'unroll{function="swapping" loop=1 factor=2},tile{function="swapping" loop=1 sizes=16,32,1 noalias=true time=true}'
func.func @swapping(%a: memref<?x?xf64>, %b: memref<?x?xf64>, %steps: index) {
  %r:2 = affine.for %t = 0 to %steps iter_args(%p = %a, %q = %b) -> (memref<?x?xf64>, memref<?x?xf64>) {
    affine.for %i = 0 to 1000 {
      affine.for %j = 0 to 1000 {
        %x = affine.load %p[%i + 1, %j + 1] : memref<?x?xf64>
        affine.store %x, %q[%i, %j] : memref<?x?xf64>
      }
    }
    affine.yield %q, %p : memref<?x?xf64>, memref<?x?xf64>
  }
  func.return
}

// -----

// The whole grid fits the cache.
// CHECK-LABEL: @small:
// CHECK-SAME: left unchanged
func.func @small(%a: memref<?x?xf64>, %b: memref<?x?xf64>, %steps: index) {
  affine.for %t = 0 to %steps {
    affine.for %i = 0 to 100 {
      affine.for %j = 0 to 100 {
        %x = affine.load %a[%i + 1, %j + 1] : memref<?x?xf64>
        affine.store %x, %b[%i, %j] : memref<?x?xf64>
      }
    }
    affine.for %i = 0 to 100 {
      affine.for %j = 0 to 100 {
        %x = affine.load %b[%i + 1, %j + 1] : memref<?x?xf64>
        affine.store %x, %a[%i, %j] : memref<?x?xf64>
      }
    }
  }
  func.return
}

// -----

// A grid of three dimensions is tiled only if it turns out to be large.
// CHECK-LABEL: @cube:
// CHECK-SAME: -p 'version-loops{function="cube" loop=1 min-trips=1,1,80},{{.*}} sizes=16,6,21,512 noalias=true time=true}'
func.func @cube(%a: memref<?x?x?xf64>, %b: memref<?x?x?xf64>, %steps: index, %n: index) {
  %r:2 = affine.for %t = 0 to %steps iter_args(%p = %a, %q = %b) -> (memref<?x?x?xf64>, memref<?x?x?xf64>) {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        affine.for %k = 0 to %n {
          %x = affine.load %p[%i + 1, %j + 1, %k + 1] : memref<?x?x?xf64>
          affine.store %x, %q[%i, %j, %k] : memref<?x?x?xf64>
        }
      }
    }
    affine.yield %q, %p : memref<?x?x?xf64>, memref<?x?x?xf64>
  }
  func.return
}
