// RUN: xdsl-opt %s --split-input-file -p coalesce | FileCheck %s
// RUN: xdsl-opt %s --split-input-file -p 'coalesce{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: %if mlir %{ xdsl-opt %s --split-input-file -p coalesce | %mlir-opt --split-input-file --allow-unregistered-dialect %}

// A constant band stays affine, and a deeper bound can still use one of its indices.
// CHECK-LABEL: @index_in_deeper_bound
// CHECK:       affine.for %[[T:.*]] = 0 to 60 {
// CHECK-NEXT:    %[[I:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 3))> (%[[T]])
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((((d0 mod 3) * 2) + 1))> (%[[T]])
// CHECK-NEXT:    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%[[I]]) {
// CHECK-NEXT:      affine.store %x, %m[%k, %[[J]]]
func.func @index_in_deeper_bound(%m: memref<20x8xf32>, %x: f32) {
  affine.for %i = 0 to 20 {
    affine.for %j = 1 to 6 step 2 {
      affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
        affine.store %x, %m[%k, %j] : memref<20x8xf32>
      }
    }
  }
  func.return
}

// -----

// A chained reduction merges.
// CHECK-LABEL: @chained_reduction
// CHECK:       affine.for %{{.*}} = 0 to 12 iter_args(%[[ACC:.*]] = %x) -> (f32) {
// CHECK-NEXT:    arith.addf %[[ACC]], %[[ACC]]
func.func @chained_reduction(%x: f32) -> f32 {
  %r = affine.for %i = 0 to 3 iter_args(%a = %x) -> (f32) {
    %s = affine.for %j = 0 to 4 iter_args(%b = %a) -> (f32) {
      %next = arith.addf %b, %b : f32
      affine.yield %next : f32
    }
    affine.yield %s : f32
  }
  func.return %r : f32
}

// -----

// A symbolic band leaves the dialect, with the ops that need its indices. Other affine code stays.
// CHECK-LABEL: @symbolic
// CHECK:       %[[MOST:.*]] = arith.constant 16 : index
// CHECK:       %[[SMALLER:.*]] = arith.cmpi slt, %[[MOST]], %n
// CHECK:       arith.select %[[SMALLER]], %[[MOST]], %n
// CHECK:       scf.for
// CHECK-NOT:   scf.for
// CHECK:         memref.store %x, %m[%i, %j]
// CHECK-NEXT:    affine.for %k = 0 to 4 {
// CHECK-NEXT:      affine.store %x, %m[%k, %k]
// CHECK-NEXT:      memref.store %x, %m[%k, %j]
// REMARK: @symbolic: affine.for #1 (%i): merged 2 loops into an scf.for, which leaves the affine dialect
func.func @symbolic(%m: memref<?x?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to min affine_map<()[s0] -> (s0, 16)>()[%n] {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
      affine.for %k = 0 to 4 {
        affine.store %x, %m[%k, %k] : memref<?x?xf32>
        affine.store %x, %m[%k, %j] : memref<?x?xf32>
      }
    }
  }
  func.return
}

// -----

// %same stands for the dimension %i, which an affine.apply may not take as a symbol.
// CHECK-LABEL: @scf_band_with_affine_ops
// CHECK-NOT:   affine.apply
// CHECK:       arith.addi %i
func.func @scf_band_with_affine_ops(%n: index) {
  affine.for %i = 0 to 4 {
    %r = scf.for %j = %n to %i step %n iter_args(%same = %i) -> (index) {
      scf.for %k = %n to %i step %n {
        %next = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%same]
        "test.op"(%next) : (index) -> ()
      }
      scf.yield %same : index
    }
  }
  func.return
}

// -----

// Two inverted ranges make an empty loop.
// CHECK-LABEL: @inverted
// CHECK:       affine.for %{{.*}} = 0 to 0 {
// CHECK-NOT:   affine.for
func.func @inverted() {
  affine.for %i = 5 to 2 {
    affine.for %j = 7 to 3 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  func.return
}

// -----

// The strides of an empty nest need not fit an index.
// CHECK-LABEL: @empty_but_wide
// CHECK:       affine.for %{{.*}} = 0 to 0 {
// CHECK-NOT:   floordiv
func.func @empty_but_wide() {
  affine.for %i = 0 to 0 {
    affine.for %j = 0 to 4294967296 {
      affine.for %k = 0 to 4294967296 {
        "test.op"(%i) : (index) -> ()
      }
    }
  }
  func.return
}

// -----

// A deeper loop whose symbols are still valid stays affine.
// CHECK-LABEL: @derived_symbol
// CHECK-COUNT-2: affine.for
// CHECK-NEXT:  affine.store
func.func @derived_symbol(%m: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %end = arith.remsi %n, %n : index
      affine.for %k = affine_map<(d0) -> (d0)>(%j) to %end {
        affine.store %x, %m[%k] : memref<?xf32>
      }
    }
  }
  func.return
}
