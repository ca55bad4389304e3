// RUN: loopxform-opt %s --split-input-file -p 'optimize-loops{noalias=true remarks=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks

// The filter loops are unrolled, and the loop along a row replaces the sum over channels inside.
// REMARK: @channels_first: affine.for #1 (%x): -p 'unroll{function="channels_first" loop=3},interchange{function="channels_first" loop=1 order=1,0 noalias=true}
func.func @channels_first(%in: memref<40x66xf32>, %w: memref<40x3xf32>, %out: memref<64xf32>) {
  affine.for %x = 0 to 64 {
    affine.for %c = 0 to 40 {
      affine.for %k = 0 to 3 {
        %a = affine.load %in[%c, %x + %k] : memref<40x66xf32>
        %b = affine.load %w[%c, %k] : memref<40x3xf32>
        %old = affine.load %out[%x] : memref<64xf32>
        %product = arith.mulf %a, %b : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %out[%x] : memref<64xf32>
      }
    }
  }
  func.return
}

// -----

// The accumulator moves to memory, so that the loops can be interchanged. That would be slower for
// few columns, so a test of their number comes first.
// REMARK: @accumulator: affine.for #1 (%j): -p 'version-loops{function="accumulator" loop=1 min-trips=8},demote-iter-args{function="accumulator" loop=2 noalias=true},distribute{{.*}},interchange
// CHECK-LABEL: @accumulator(
// CHECK:       %[[LONG:.*]] = arith.cmpi slt, %{{.*}}, %columns
// CHECK:       scf.if %[[LONG]] {
// CHECK:       } else {
// CHECK:           iter_args
func.func @accumulator(%m: memref<?x?xf32>, %sums: memref<?xf32>, %rows: index, %columns: index) {
  %zero = arith.constant 0.0 : f32
  affine.for %j = 0 to %columns {
    %sum = affine.for %i = 0 to %rows iter_args(%s = %zero) -> (f32) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      %t = arith.addf %s, %x : f32
      affine.yield %t : f32
    }
    affine.store %sum, %sums[%j] : memref<?xf32>
  }
  func.return
}

// -----

// A parallel loop is tiled. The tiles stay parallel, and the loops of one tile are interchanged.
// CHECK-LABEL: @parallel_columns(
// CHECK:       "scf.parallel"
// CHECK-NEXT:  ^bb0(%j_tile: index):
// CHECK-NOT:   scf.parallel
// CHECK:         scf.for %i =
// CHECK:           scf.for %j = %j_tile
// CHECK:         scf.reduce
func.func @parallel_columns(%m: memref<100x300xf32>, %sums: memref<300xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 100 : index
  %columns = arith.constant 300 : index
  scf.parallel (%j) = (%c0) to (%columns) step (%c1) {
    scf.for %i = %c0 to %rows step %c1 {
      %x = memref.load %m[%i, %j] : memref<100x300xf32>
      %old = memref.load %sums[%j] : memref<300xf32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %sums[%j] : memref<300xf32>
    }
    scf.reduce
  }
  func.return
}

// -----

// The second nest reads the row above through a negative subscript, so the subview is folded first.
// Strips of columns stay parallel. Within a strip the nests are fused, and two rows are kept.
// REMARK: @rows_above: scf.parallel #1 (%i): -p 'fold-subviews{function="rows_above" loop=2},tile{{.*}},fuse{{.*}},contract-buffers
// CHECK-LABEL: @rows_above(
// CHECK:       memref.alloc() : memref<2x2500xf32>
// CHECK:       "scf.parallel"
// CHECK-NEXT:  ^bb0(%j_tile: index):
func.func @rows_above(%in: memref<101x2500xf32>, %out: memref<100x2500xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 100 : index
  %all_rows = arith.constant 101 : index
  %columns = arith.constant 2500 : index
  %t = memref.alloc() : memref<101x2500xf32>
  %v = memref.subview %t[1, 0] [100, 2500] [1, 1] : memref<101x2500xf32> to memref<100x2500xf32, strided<[2500, 1], offset: 2500>>
  scf.parallel (%i, %j) = (%c0, %c0) to (%all_rows, %columns) step (%c1, %c1) {
    %x = memref.load %in[%i, %j] : memref<101x2500xf32>
    %y = arith.mulf %x, %x : f32
    memref.store %y, %t[%i, %j] : memref<101x2500xf32>
    scf.reduce
  }
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %above = arith.subi %i, %c1 : index
    %x = memref.load %v[%above, %j] : memref<100x2500xf32, strided<[2500, 1], offset: 2500>>
    %y = memref.load %v[%i, %j] : memref<100x2500xf32, strided<[2500, 1], offset: 2500>>
    %z = arith.addf %x, %y : f32
    memref.store %z, %out[%i, %j] : memref<100x2500xf32>
    scf.reduce
  }
  memref.dealloc %t : memref<101x2500xf32>
  func.return
}

// -----

// Each row needs only its own row of the temporary, so each parallel iteration allocates one.
// CHECK-LABEL: @own_row(
// CHECK:       "scf.parallel"
// CHECK-NEXT:  ^bb0(%i: index):
// CHECK-NEXT:    memref.alloc() : memref<1x2500xf32>
func.func @own_row(%in: memref<100x2500xf32>, %out: memref<100x2500xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 100 : index
  %columns = arith.constant 2500 : index
  %t = memref.alloc() : memref<100x2500xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %x = memref.load %in[%i, %j] : memref<100x2500xf32>
    %y = arith.mulf %x, %x : f32
    memref.store %y, %t[%i, %j] : memref<100x2500xf32>
    scf.reduce
  }
  scf.parallel (%i, %j) = (%c0, %c1) to (%rows, %columns) step (%c1, %c1) {
    %left = arith.subi %j, %c1 : index
    %x = memref.load %t[%i, %left] : memref<100x2500xf32>
    %y = memref.load %t[%i, %j] : memref<100x2500xf32>
    %z = arith.addf %x, %y : f32
    memref.store %z, %out[%i, %j] : memref<100x2500xf32>
    scf.reduce
  }
  memref.dealloc %t : memref<100x2500xf32>
  func.return
}

// -----

// The second nest reads across both rows and columns, so no fused loop could be parallel.
// REMARK: @diagonal: scf.parallel #2 (%i): {{.*}}not fused with the previous nest, as the fused outermost loop would be sequential; run parallel-to-for first to allow that
func.func @diagonal(%in: memref<100x2500xf32>, %t: memref<100x2500xf32>, %out: memref<100x2500xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 100 : index
  %columns = arith.constant 2500 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %x = memref.load %in[%i, %j] : memref<100x2500xf32>
    memref.store %x, %t[%i, %j] : memref<100x2500xf32>
    scf.reduce
  }
  scf.parallel (%i, %j) = (%c1, %c1) to (%rows, %columns) step (%c1, %c1) {
    %above = arith.subi %i, %c1 : index
    %left = arith.subi %j, %c1 : index
    %x = memref.load %t[%above, %left] : memref<100x2500xf32>
    %y = memref.load %t[%i, %j] : memref<100x2500xf32>
    %z = arith.addf %x, %y : f32
    memref.store %z, %out[%i, %j] : memref<100x2500xf32>
    scf.reduce
  }
  func.return
}

// -----

// An integer sum has no latency, but its accesses are strided, so it moves to memory too.
// REMARK: @integer_sums: affine.for #1 (%j): -p 'demote-iter-args{{.*}},interchange
func.func @integer_sums(%m: memref<100x300xi32>, %sums: memref<300xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %j = 0 to 300 {
    %sum = affine.for %i = 0 to 100 iter_args(%s = %zero) -> (i32) {
      %x = affine.load %m[%i, %j] : memref<100x300xi32>
      %t = arith.addi %s, %x : i32
      affine.yield %t : i32
    }
    affine.store %sum, %sums[%j] : memref<300xi32>
  }
  func.return
}

// -----

// A parallel loop over columns gets long tiles, for the vector loop. One over rows gets short
// tiles, so that many iterations stay parallel. A parallel loop that cannot gain is left alone.
// REMARK: @tiles: affine.parallel #5 (%k): left unchanged; the cost model expects no transform to make it at least 10% faster
// REMARK: @tiles: affine.parallel #3 (%i): -p 'tile{function="tiles" loop=3 sizes=48}
// REMARK: @tiles: affine.parallel #1 (%j): -p 'tile{function="tiles" loop=1 sizes=512}
func.func @tiles(%m: memref<?x?xf32>, %sums: memref<?xf32>, %n: index) {
  affine.parallel (%j) = (0) to (symbol(%n)) {
    affine.for %i = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      %old = affine.load %sums[%j] : memref<?xf32>
      %new = arith.addf %old, %x : f32
      affine.store %new, %sums[%j] : memref<?xf32>
    }
  }
  affine.parallel (%i) = (0) to (symbol(%n)) {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      %old = affine.load %sums[%i] : memref<?xf32>
      %new = arith.addf %old, %x : f32
      affine.store %new, %sums[%i] : memref<?xf32>
    }
  }
  affine.parallel (%k) = (0) to (symbol(%n)) {
    %x = affine.load %sums[%k] : memref<?xf32>
    %y = arith.negf %x : f32
    affine.store %y, %sums[%k] : memref<?xf32>
  }
  func.return
}

// -----

// In a sequential loop, the allocation would grow the stack, so its loop stays parallel.
// REMARK: @stack: affine.parallel #1 (%i): -p 'scalar-replace{function="stack" loop=1 noalias=true}'
func.func @stack(%a: memref<300x300xf32>, %b: memref<300x300xf32>) {
  affine.parallel (%i) = (0) to (300) {
    affine.parallel (%j) = (0) to (300) {
      %t = memref.alloca() : memref<f32>
      affine.for %k = 0 to 300 {
        %x = affine.load %a[%i, %k] : memref<300x300xf32>
        %old = affine.load %b[%i, %j] : memref<300x300xf32>
        %new = arith.addf %old, %x : f32
        affine.store %new, %b[%i, %j] : memref<300x300xf32>
      }
    }
  }
  func.return
}

// -----

// A short loop over channels stores to adjacent elements, so it is not unrolled before fusion.
// REMARK: @channels: affine.for #1 (%i): -p 'fuse{function="channels" loop=1,4
func.func @channels(%a: memref<300x400x3xf32>, %b: memref<300x400x3xf32>, %c: memref<299x400x3xf32>) {
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to 400 {
      affine.for %k = 0 to 3 {
        %x = affine.load %a[%i, %j, %k] : memref<300x400x3xf32>
        affine.store %x, %b[%i, %j, %k] : memref<300x400x3xf32>
      }
    }
  }
  affine.for %i = 0 to 299 {
    affine.for %j = 0 to 400 {
      affine.for %k = 0 to 3 {
        %x = affine.load %b[%i + 1, %j, %k] : memref<300x400x3xf32>
        affine.store %x, %c[%i, %j, %k] : memref<299x400x3xf32>
      }
    }
  }
  func.return
}

// -----

// Parallel nests with run-time bounds are also fused within strips.
// REMARK: @run_time_strips: scf.parallel #1 (%i): -p 'tile{{.*}},fuse{{.*}},fuse
func.func @run_time_strips(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%m, %n) step (%c1, %c1) {
    %x = memref.load %a[%i, %j] : memref<?x?xf32>
    memref.store %x, %b[%i, %j] : memref<?x?xf32>
    scf.reduce
  }
  scf.parallel (%i, %j) = (%c1, %c0) to (%m, %n) step (%c1, %c1) {
    %above = arith.subi %i, %c1 : index
    %x = memref.load %b[%above, %j] : memref<?x?xf32>
    %y = memref.load %b[%i, %j] : memref<?x?xf32>
    %z = arith.addf %x, %y : f32
    memref.store %z, %c[%i, %j] : memref<?x?xf32>
    scf.reduce
  }
  func.return
}

// -----

// Six columns are too few for a vector loop, so the sums of four rows become 24 iter_args.
// REMARK: @few_columns: affine.for #1 (%i): -p 'distribute{{.*}},interchange{{.*}},unroll{{.*}},unroll-and-jam{function="few_columns" loop=1 factor=4
// CHECK-LABEL: @few_columns(
// CHECK:       affine.for %k{{.*}} iter_args({{([^=]+=){24}[^=]+}}) ->
func.func @few_columns(%a: memref<42x50xf32>, %b: memref<50x6xf32>, %c: memref<42x6xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 42 {
    affine.for %j = 0 to 6 {
      affine.store %zero, %c[%i, %j] : memref<42x6xf32>
      affine.for %k = 0 to 50 {
        %x = affine.load %a[%i, %k] : memref<42x50xf32>
        %y = affine.load %b[%k, %j] : memref<50x6xf32>
        %old = affine.load %c[%i, %j] : memref<42x6xf32>
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : memref<42x6xf32>
      }
    }
  }
  func.return
}

// -----

// Nests in while loops are not candidates for fusion.
// REMARK: @in_while_loops: scf.while #3{{.*}}left unchanged
func.func @in_while_loops(%a: memref<400000xf32>, %x: f32) {
  %false = arith.constant false
  scf.while : () -> () {
    affine.for %i = 0 to 400000 {
      affine.store %x, %a[%i] : memref<400000xf32>
    }
    scf.condition(%false)
  } do {
    scf.yield
  }
  scf.while : () -> () {
    affine.for %i = 0 to 400000 {
      affine.store %x, %a[%i] : memref<400000xf32>
    }
    scf.condition(%false)
  } do {
    scf.yield
  }
  func.return
}

// -----

// A while loop between the two loops keeps this sweep from becoming a wavefront.
// REMARK: @while_in_a_sweep: affine.for #1 (%i):
// REMARK-NOT: skew{
func.func @while_in_a_sweep(%a: memref<100x100xf32>) {
  %false = arith.constant false
  affine.for %i = 1 to 100 {
    scf.while : () -> () {
      scf.condition(%false)
    } do {
      scf.yield
    }
    affine.for %j = 1 to 99 {
      %left = affine.load %a[%i, %j - 1] : memref<100x100xf32>
      %above = affine.load %a[%i - 1, %j + 1] : memref<100x100xf32>
      %x = arith.divf %left, %above : f32
      affine.store %x, %a[%i, %j] : memref<100x100xf32>
    }
  }
  func.return
}
