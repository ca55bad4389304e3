// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// Loops with constant trip counts merge into an affine.for, whose indices a deeper bound can use.
// CHECK-LABEL: func.func @index_in_deeper_bound(
// CHECK-NEXT:  affine.for %[[T:.*]] = 0 to 60 {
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

// A reduction that passes through both loops becomes one iter_arg.
// CHECK-LABEL: func.func @chained_reduction(
// CHECK-NEXT:  %[[R:.*]] = affine.for %{{.*}} = 0 to 12 iter_args(%[[ACC:.*]] = %x) -> (f32) {
// CHECK-NEXT:    %next = arith.addf %[[ACC]], %[[ACC]]
// CHECK-NEXT:    affine.yield %next
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[R]]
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

// Symbolic trip counts give an scf.for. Only the affine ops that use its indices are lowered.
// CHECK-LABEL: func.func @symbolic(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[LIMIT:[0-9]+]] = arith.constant 16 : index
// CHECK:       %[[SMALLER:.*]] = arith.cmpi slt, %[[LIMIT]], %n
// CHECK-NEXT:  %[[COLUMNS:.*]] = arith.select %[[SMALLER]], %[[LIMIT]], %n
// CHECK:       %[[PRODUCT:.*]] = arith.muli %n, %[[COLUMNS]]
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %[[ZERO]]
// CHECK-NEXT:  scf.for %[[T:.*]] = %[[ZERO]] to %[[TOTAL]] step %[[ONE]] {
// CHECK-NEXT:    %[[I:.*]] = arith.divsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    %[[J:.*]] = arith.remsi %[[T]], %[[COLUMNS]]
// CHECK-NEXT:    memref.store %x, %m[%[[I]], %[[J]]]
// CHECK-NEXT:    affine.for %k = 0 to 4 {
// CHECK-NEXT:      affine.store %x, %m[%k, %k]
// CHECK-NEXT:      memref.store %x, %m[%k, %[[J]]]
// REMARK:      @symbolic: affine.for #1 (%i): merged 2 loops into an scf.for, which leaves the affine dialect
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

// %same is replaced by %i, which is not a valid symbol, so the affine.apply is lowered.
// CHECK-LABEL: func.func @scf_band_with_affine_ops(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK:       %[[PRODUCT:.*]] = arith.muli
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %[[ZERO]]
// CHECK-NEXT:  scf.for %{{.*}} = %[[ZERO]] to %[[TOTAL]] step %[[ONE]] {
// CHECK-NEXT:    %next = arith.addi %i, %[[ONE]]
// CHECK-NEXT:    "test.op"(%next)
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

// Two loops whose upper bounds are below their lower bounds merge into an empty loop.
// CHECK-LABEL: func.func @inverted(
// CHECK:       affine.for %{{.*}} = 0 to 0 {
// CHECK-NEXT:    "test.op"
// CHECK-NEXT:  }
func.func @inverted() {
  affine.for %i = 5 to 2 {
    affine.for %j = 7 to 3 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  func.return
}

// -----

// An empty nest merges even though the product of its inner trip counts does not fit an index.
// CHECK-LABEL: func.func @empty_but_wide(
// CHECK:       affine.for %{{.*}} = 0 to 0 {
// CHECK-NEXT:    "test.op"
// CHECK-NEXT:  }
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

// A deeper loop stays affine if the operands of its bounds are still valid after the merge.
// CHECK-LABEL: func.func @derived_symbol(
// CHECK-NEXT:  affine.for %[[T:.*]] = 0 to 32 {
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 mod 8))> (%[[T]])
// CHECK-NEXT:    %end = arith.remsi %n, %n
// CHECK-NEXT:    affine.for %k = affine_map<(d0) -> (d0)>(%[[J]]) to %end {
// CHECK-NEXT:      affine.store %x, %m[%k]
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
