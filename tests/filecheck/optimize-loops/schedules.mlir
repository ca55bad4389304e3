// RUN: loopxform-opt %s -p 'optimize-loops{noalias=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir %}
// RUN: loopxform-opt %s -p 'optimize-loops{remarks=true function=dot}' 2>&1 >/dev/null | FileCheck %s --check-prefix=OVERLAP
// RUN: loopxform-opt %s -p 'optimize-loops{noalias=true remarks=true function=product cache=1000000000}' 2>&1 >/dev/null | FileCheck %s --check-prefix=ROOMY

// The sum over a column is strided, so the loops are parted and turned.
// CHECK: @column_sums: affine.for #1 (%j): -p 'distribute{function="column_sums" loop=1 noalias=true},interchange{function="column_sums" loop=2 order=1,0 noalias=true}
func.func @column_sums(%m: memref<?x?xf64>, %sums: memref<?xf64>, %n: index, %zero: f64) {
  affine.for %j = 0 to %n {
    affine.store %zero, %sums[%j] : memref<?xf64>
    affine.for %i = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf64>
      %old = affine.load %sums[%j] : memref<?xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %sums[%j] : memref<?xf64>
    }
  }
  return
}

// Each addition waits for the last, so three rows run side by side, in registers.
// CHECK: @dot: affine.for #1 (%i): -p 'unroll-and-jam{function="dot" loop=1 factor=3 noalias=true},scalar-replace
// OVERLAP: @dot: affine.for #1 (%i): left unchanged; noalias=true would allow unroll-and-jam, scalar-replace, hoist-invariants, for an estimated
func.func @dot(%m: memref<?x?xf64>, %v: memref<?xf64>, %out: memref<?xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf64>
      %y = affine.load %v[%j] : memref<?xf64>
      %old = affine.load %out[%i] : memref<?xf64>
      %product = arith.mulf %x, %y : f64
      %new = arith.addf %old, %product : f64
      affine.store %new, %out[%i] : memref<?xf64>
    }
  }
  return
}

// A matrix is used once per row of the result, and may not fit the cache.
// CHECK: @product: affine.for #1 (%i): -p 'tile{function="product" loop=1 sizes=96,96,512 noalias=true},unroll-and-jam{{.*}},unroll-and-jam
// ROOMY: @product: affine.for #1 (%i): -p 'unroll-and-jam
func.func @product(%a: memref<?x?xf64>, %b: memref<?x?xf64>, %c: memref<?x?xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %k = 0 to %n {
      affine.for %j = 0 to %n {
        %x = affine.load %a[%i, %k] : memref<?x?xf64>
        %y = affine.load %b[%k, %j] : memref<?x?xf64>
        %old = affine.load %c[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %x, %y : f64
        %new = arith.addf %old, %product : f64
        affine.store %new, %c[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}

// One variable serves all rows. Once it is a slot, they can run side by side.
// CHECK: @filter: affine.for #1 (%i): -p 'scalar-replace{function="filter" loop=1 noalias=true},unroll-and-jam
func.func @filter(%m: memref<?x?xf64>, %n: index, %zero: f64, %decay: f64) {
  %last = memref.alloca() : memref<f64>
  affine.for %i = 0 to %n {
    affine.store %zero, %last[] : memref<f64>
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i, %j] : memref<?x?xf64>
      %old = affine.load %last[] : memref<f64>
      %scaled = arith.mulf %old, %decay : f64
      %new = arith.addf %scaled, %x : f64
      affine.store %new, %last[] : memref<f64>
      affine.store %new, %m[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// The statement that is no recurrence vectorises in a loop of its own.
// CHECK: @beside_a_recurrence: affine.for #1 (%i): -p 'distribute{function="beside_a_recurrence" loop=1 noalias=true}
func.func @beside_a_recurrence(%sums: memref<?xf64>, %v: memref<?xf64>, %n: index, %d: f64) {
  affine.for %i = 1 to %n {
    %before = affine.load %sums[%i - 1] : memref<?xf64>
    %sum = arith.addf %before, %d : f64
    affine.store %sum, %sums[%i] : memref<?xf64>
    %x = affine.load %v[%i] : memref<?xf64>
    %q = arith.divf %d, %x : f64
    %r = arith.divf %q, %x : f64
    %s = arith.divf %r, %x : f64
    %t = arith.divf %s, %x : f64
    %u = arith.divf %t, %x : f64
    affine.store %u, %v[%i] : memref<?xf64>
  }
  return
}

// A compiler unrolls three trips and vectorises the loop around them, which a jam would spoil.
// CHECK: @short: affine.for #1 (%i): -p 'unroll{function="short" loop=2},scalar-replace
func.func @short(%points: memref<?x3xf64>, %norms: memref<?xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %axis = 0 to 3 {
      %x = affine.load %points[%i, %axis] : memref<?x3xf64>
      %old = affine.load %norms[%i] : memref<?xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %norms[%i] : memref<?xf64>
    }
  }
  return
}

// One side is strided in either order, and its rows collide in the cache, so it goes in squares.
// CHECK: transpose{{.*}}: affine.for #1 (%i): -p '{{.*}}tile{function="a \"transpose\"" loop=1 sizes=24,24
func.func @"a \"transpose\""(%from: memref<2048x2048xf64>, %to: memref<2048x2048xf64>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %from[%j, %i] : memref<2048x2048xf64>
      affine.store %x, %to[%i, %j] : memref<2048x2048xf64>
    }
  }
  return
}

// CHECK: @good_already: affine.for #1 (%i): left unchanged; the cost model expects no transform to make it at least 10% faster
func.func @good_already(%from: memref<?x?xf64>, %to: memref<?x?xf64>, %n: index) {
  affine.for %i = 1 to %n {
    affine.for %j = 0 to %n {
      %above = affine.load %from[%i - 1, %j] : memref<?x?xf64>
      %here = affine.load %from[%i, %j] : memref<?x?xf64>
      %sum = arith.addf %above, %here : f64
      affine.store %sum, %to[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// Turning these loops would be faster, and wrong.
// CHECK: @skewed: affine.for #1 (%j): left unchanged; a loop was not interchanged: {{.*}} at distance (1, -1)
func.func @skewed(%m: memref<?x?xf64>, %n: index) {
  affine.for %j = 1 to %n {
    affine.for %i = 0 to %n {
      %x = affine.load %m[%i + 1, %j - 1] : memref<?x?xf64>
      affine.store %x, %m[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// An integer accumulator in a scalar lets the compiler use vectors, but only along a row.
// CHECK: @largest: affine.for #2 (%k): left unchanged; the cost model expects no transform to make it at least 10% faster
// CHECK: @largest: affine.for #1 (%j): -p 'scalar-replace{function="largest" loop=1 noalias=true}'
func.func @largest(%m: memref<?x?xi32>, %best: memref<2xi32>, %n: index) {
  affine.for %j = 0 to %n {
    %old = affine.load %best[0] : memref<2xi32>
    %x = affine.load %m[0, %j] : memref<?x?xi32>
    %new = arith.maxsi %old, %x : i32
    affine.store %new, %best[0] : memref<2xi32>
  }
  affine.for %k = 0 to %n {
    %old = affine.load %best[1] : memref<2xi32>
    %x = affine.load %m[%k, 0] : memref<?x?xi32>
    %new = arith.maxsi %old, %x : i32
    affine.store %new, %best[1] : memref<2xi32>
  }
  return
}
