// RUN: loopxform-opt %s --split-input-file -p 'optimize-loops{threads=true noalias=true remarks=true}' 2>&1 >/dev/null | FileCheck %s

// Only the outer loop becomes parallel, under a test that the run-time sizes give enough work.
// CHECK: @rows: {{.*}} -p 'version-loops{function="rows" loop=1 min-trips=512,512},parallelize{function="rows" loop=1 noalias=true}'
func.func @rows(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      %y = arith.negf %x : f32
      affine.store %y, %m[%i, %j] : memref<?x?xf32>
    }
  }
  func.return
}

// -----

// The inner loop is independent, but each of its many runs has too little work.
// CHECK: @light_rows: {{.*}} left unchanged
func.func @light_rows(%m: memref<1000x1000xf32>) {
  affine.for %i = 1 to 1000 {
    affine.for %j = 1 to 1000 {
      %x = affine.load %m[%i - 1, %j - 1] : memref<1000x1000xf32>
      affine.store %x, %m[%i, %j] : memref<1000x1000xf32>
    }
  }
  func.return
}

// -----

// Three iterations are too few for the threads, so both loops are merged and run in chunks.
// CHECK: @short_outer_loop: {{.*}} -p 'parallelize{{[^}]*}}},parallelize{{[^}]*}}},coalesce{function="short_outer_loop" loop=1 depth=2 chunk=16384}'
func.func @short_outer_loop(%m: memref<3x70000xf32>) {
  affine.for %c = 0 to 3 {
    affine.for %i = 0 to 70000 {
      %x = affine.load %m[%c, %i] : memref<3x70000xf32>
      %y = arith.negf %x : f32
      affine.store %y, %m[%c, %i] : memref<3x70000xf32>
    }
  }
  func.return
}

// -----

// Each iteration gets its own copy of the scratch row.
// CHECK: @scratch: {{.*}}privatize{function="scratch" loop=1 noalias=true},parallelize{function="scratch" loop=1 noalias=true}'
func.func @scratch(%m: memref<400x400xf32>) {
  %row = memref.alloca() : memref<400xf32>
  affine.for %i = 0 to 400 {
    affine.for %j = 0 to 400 {
      %x = affine.load %m[%i, %j] : memref<400x400xf32>
      affine.store %x, %row[%j] : memref<400xf32>
    }
    affine.for %j = 0 to 400 {
      %x = affine.load %row[399 - %j] : memref<400xf32>
      affine.store %x, %m[%i, %j] : memref<400x400xf32>
    }
  }
  func.return
}

// -----

// The only independent loop is the contiguous one, so the threads get strips of it.
// CHECK: @column_sums: {{.*}} -p 'tile{function="column_sums" loop=2 sizes=256 noalias=true},interchange{function="column_sums" loop=1 order=1,0 noalias=true},{{.*}}parallelize{function="column_sums" loop=1 noalias=true}'
func.func @column_sums(%m: memref<400x1000xf64>, %s: memref<1000xf64>) {
  affine.for %i = 0 to 400 {
    affine.for %j = 0 to 1000 {
      %x = affine.load %m[%i, %j] : memref<400x1000xf64>
      %old = affine.load %s[%j] : memref<1000xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %s[%j] : memref<1000xf64>
    }
  }
  func.return
}

// -----

// The tiles of a stencil run as a wavefront.
// CHECK: @stencil: {{.*}} -p 'tile{{.*}} time=true{{.*}},skew{function="stencil" loop=2 wavefront=true depth=2 noalias=true},parallelize{function="stencil" loop=3 noalias=true}'
func.func @stencil(%a: memref<400x600xf64>, %b: memref<400x600xf64>) {
  affine.for %t = 0 to 8 {
    affine.for %i = 1 to 399 {
      affine.for %j = 1 to 599 {
        %x = affine.load %a[%i - 1, %j + 1] : memref<400x600xf64>
        %y = affine.load %a[%i + 1, %j - 1] : memref<400x600xf64>
        %z = arith.subf %x, %y : f64
        affine.store %z, %b[%i, %j] : memref<400x600xf64>
      }
    }
    affine.for %i = 1 to 399 {
      affine.for %j = 1 to 599 {
        %x = affine.load %b[%i, %j] : memref<400x600xf64>
        affine.store %x, %a[%i, %j] : memref<400x600xf64>
      }
    }
  }
  func.return
}

// -----

// A parallel loop stays parallel. It loses the one inside it, however much work that has.
// CHECK: @nested: {{.*}} -p 'parallel-to-for{function="nested" loop=2}'
func.func @nested(%m: memref<2x600000xf32>, %x: f32) {
  scf.forall (%i) in (2) {
    scf.forall (%j) in (600000) {
      memref.store %x, %m[%i, %j] : memref<2x600000xf32>
    }
  }
  func.return
}

// -----

// OpenMP would divide in each iteration of a loop with several dimensions, so it runs in chunks.
// CHECK: @dimensions: {{.*}} -p 'coalesce{function="dimensions" loop=1 depth=2 chunk={{[0-9]+}}}'
func.func @dimensions(%m: memref<300x700x3xf32>, %x: f32) {
  scf.forall (%i, %j, %c) in (300, 700, 3) {
    memref.store %x, %m[%i, %j, %c] : memref<300x700x3xf32>
  }
  func.return
}

// -----

// A light parallel loop that is entered in each time step becomes sequential.
// CHECK: @entered_often: {{.*}} -p 'parallel-to-for{function="entered_often" loop=2}'
func.func @entered_often(%m: memref<100xf32>) {
  affine.for %t = 0 to 9000 {
    affine.parallel (%i) = (0) to (100) {
      %x = affine.load %m[%i] : memref<100xf32>
      %y = math.sqrt %x : f32
      affine.store %y, %m[%i] : memref<100xf32>
    }
  }
  func.return
}

// -----

// A reduction stays on one thread, so that each run gives the same bits.
// CHECK: @reduction: {{.*}} left unchanged
func.func @reduction(%m: memref<600000xf32>, %zero: f32) -> f32 {
  %sum = affine.for %i = 0 to 600000 iter_args(%old = %zero) -> (f32) {
    %x = affine.load %m[%i] : memref<600000xf32>
    %new = arith.addf %old, %x fastmath<reassoc> : f32
    affine.yield %new : f32
  }
  func.return %sum : f32
}

// -----

// The tiles of a triangle differ in their work, so the threads share the rows of each tile.
// CHECK: @triangle: {{.*}} -p 'tile{function="triangle" loop=1 {{.*}},parallelize{function="triangle" loop=3 noalias=true}'
func.func @triangle(%a: memref<200x800xf64>, %b: memref<800x200xf64>, %c: memref<200x200xf64>) {
  affine.for %i = 0 to 200 {
    affine.for %k = 0 to 800 {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %x = affine.load %a[%i, %k] : memref<200x800xf64>
        %y = affine.load %b[%k, %j] : memref<800x200xf64>
        %old = affine.load %c[%i, %j] : memref<200x200xf64>
        %product = arith.mulf %x, %y : f64
        %new = arith.addf %old, %product : f64
        affine.store %new, %c[%i, %j] : memref<200x200xf64>
      }
    }
  }
  func.return
}

// -----

// In a sequential loop, the allocation would grow the stack, so both dimensions stay parallel.
// CHECK: @stack: {{.*}} left unchanged
func.func @stack(%m: memref<300x300xf32>) {
  scf.forall (%i, %j) in (300, 300) {
    %t = memref.alloca() : memref<f32>
    %x = memref.load %m[%i, %j] : memref<300x300xf32>
    memref.store %x, %t[] : memref<f32>
    %y = memref.load %t[] : memref<f32>
    %z = arith.negf %y : f32
    memref.store %z, %m[%i, %j] : memref<300x300xf32>
  }
  func.return
}

// -----

// Fused across rows, these nests would have no parallel loop, so the threads get strips of columns.
// CHECK: @two_stages: {{.*}} -p 'parallelize{{.*}},tile{{.*}},fuse{{.*}},contract-buffers
func.func @two_stages(%in: memref<101x2500xf32>, %out: memref<100x2500xf32>) {
  %t = memref.alloc() : memref<101x2500xf32>
  affine.for %i = 0 to 101 {
    affine.for %j = 0 to 2500 {
      %x = affine.load %in[%i, %j] : memref<101x2500xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %t[%i, %j] : memref<101x2500xf32>
    }
  }
  affine.for %i = 0 to 100 {
    affine.for %j = 0 to 2500 {
      %x = affine.load %t[%i, %j] : memref<101x2500xf32>
      %y = affine.load %t[%i + 1, %j] : memref<101x2500xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %out[%i, %j] : memref<100x2500xf32>
    }
  }
  memref.dealloc %t : memref<101x2500xf32>
  func.return
}

// -----

// Each sweep has enough work on its own, but too little for a loop that takes turns with another.
// CHECK: @turns: {{.*}} left unchanged
func.func @turns(%a: memref<64x300000xf32>, %b: memref<300000xf32>) {
  affine.for %t = 1 to 64 {
    affine.for %i = 0 to 300000 {
      %x = affine.load %a[%t - 1, %i] : memref<64x300000xf32>
      affine.store %x, %b[%i] : memref<300000xf32>
    }
    affine.for %i = 0 to 300000 {
      %x = affine.load %b[299999 - %i] : memref<300000xf32>
      affine.store %x, %a[%t, %i] : memref<64x300000xf32>
    }
  }
  func.return
}
