// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'coalesce{irregular=true remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// Rows of a sparse matrix. The bounds are loaded once per row, and an empty row takes one trip.
// REMARK: @csr: scf.for #1 (%i): merged 2 loops into an scf.while{{$}}
// CHECK-LABEL: @csr
// CHECK:       scf.while
// CHECK-NEXT:    scf.condition(%i_runs)
// CHECK:         %{{.*}}, %{{.*}}, %[[K_RUNS:.*]], %{{.*}} = scf.if
// CHECK-NEXT:      %from = memref.load
// CHECK-NEXT:      memref.load
// CHECK-NEXT:      arith.cmpi slt, %from
// CHECK:         scf.if %[[K_RUNS]]
// CHECK-NEXT:      memref.load %values
// CHECK:         scf.if
// CHECK-NEXT:      memref.store %sum
// CHECK-NOT:     scf.for
func.func @csr(%n: index, %starts: memref<?xindex>, %values: memref<?xf32>, %sums: memref<?xf32>, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %below = arith.addi %i, %c1 : index
    %from = memref.load %starts[%i] : memref<?xindex>
    %to = memref.load %starts[%below] : memref<?xindex>
    %sum = scf.for %k = %from to %to step %c1 iter_args(%acc = %zero) -> (f32) {
      %x = memref.load %values[%k] : memref<?xf32>
      %next = arith.addf %acc, %x : f32
      scf.yield %next : f32
    }
    memref.store %sum, %sums[%i] : memref<?xf32>
  }
  return
}

// Siblings are stages, and the ops between them run as the second starts.
// REMARK: @siblings: affine.for #1 (%i): merged 3 loops into an scf.while{{$}}
// CHECK-LABEL: @siblings
// CHECK:       scf.while ({{.*}}%i_stage =
// CHECK-NOT:     {{affine.for|arith.div|arith.rem}}
// CHECK:         "test.first"
// CHECK:         scf.if
// CHECK-NEXT:      "test.between"
// CHECK:         "test.second"
// CHECK-NOT:     {{affine.for|arith.div|arith.rem}}
// CHECK:       return
func.func @siblings() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      "test.first"(%i, %j) : (index, index) -> ()
    }
    "test.between"() : () -> ()
    affine.for %k = 0 to 3 {
      "test.second"(%i, %k) : (index, index) -> ()
    }
  }
  return
}

// A division in a bound runs once per row, behind the call that may keep it from trapping.
// CHECK-LABEL: @bound_after_call
// CHECK:       scf.if
// CHECK-NEXT:    "test.may_exit"
// CHECK-NEXT:    arith.divsi
// CHECK-NOT:   arith.divsi
// CHECK:       return
func.func @bound_after_call(%n: index, %d: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    "test.may_exit"(%d) : (index) -> ()
    %end = arith.divsi %n, %d : index
    scf.for %j = %c0 to %end step %c1 {
      "test.op"(%j) : (index) -> ()
    }
  }
  return
}

// The total of a rectangle is known, whatever its dialects, so this is a counted loop.
// REMARK: @mixed: scf.for #1 (%i): merged 2 loops{{$}}
// CHECK-LABEL: @mixed
// CHECK:       scf.for %i_j =
// CHECK-NOT:     {{affine.for|arith.div|arith.rem}}
// CHECK:       return
func.func @mixed(%n: index, %m: memref<8xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    affine.for %j = 0 to 8 {
      affine.store %i, %m[%j] : memref<8xindex>
    }
  }
  return
}

// A loop that cannot be a stage stays, and its siblings are merged.
// REMARK: @left_out: affine.for #1 (%i): merged 2 loops into an scf.while; stopped there: the next loop is inside scf.if
func.func @left_out(%c: i1) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      "test.op"() : () -> ()
    }
    scf.if %c {
      affine.for %k = 0 to 4 {}
    }
  }
  return
}

// REMARK: @hinted: affine.for #1 (%i): not merged: irregular=true adds dependences that attribute 'hint' may forbid; attributes=outermost would merge 2 loops
func.func @hinted() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {} {hint}
  } {hint}
  return
}

// REMARK: @stays_affine: affine.for #1 (%i): not merged: affine ops in the nest have to be lowered, but affine.vector_load is on
func.func @stays_affine(%m: memref<8xf32, strided<[2]>>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %v = affine.vector_load %m[%j] : memref<8xf32, strided<[2]>>, vector<2xf32>
    }
  }
  return
}

// Until its row begins, the buffer is poison, so its size is asked for under the guard.
// CHECK-LABEL: @size_of_a_row_buffer
// CHECK:       memref.alloc
// CHECK-NEXT:  memref.dim
func.func @size_of_a_row_buffer(%n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 2 {}
    %row = memref.alloc(%i) : memref<?xf32>
    %size = memref.dim %row, %c0 : memref<?xf32>
    affine.for %k = 0 to 2 {
      "test.op"(%size) : (index) -> ()
    }
  }
  return
}
