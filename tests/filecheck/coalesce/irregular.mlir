// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{irregular=true remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// The bounds of each row of a sparse matrix are loaded once. An empty row takes one iteration.
// CHECK-LABEL: func.func @csr(
// CHECK-DAG:   %[[FALSE:[0-9]+]] = arith.constant false
// CHECK-DAG:   %[[TRUE:[0-9]+]] = arith.constant true
// CHECK:       %[[ANY_ROW:.*]] = arith.cmpi slt, %c0, %n
// CHECK:       scf.while (%i = %c0, %i_runs = %[[ANY_ROW]], %k_runs = %[[FALSE]],
// CHECK-NEXT:    scf.condition(%i_runs)
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^bb0(%[[I:.*]]: index, %{{.*}}: i1, %[[IN_ROW:.*]]: i1,
// CHECK-NEXT:    %[[STARTS:.*]] = arith.select %[[IN_ROW]], %[[FALSE]], %[[TRUE]]
// CHECK-NEXT:    %below = arith.addi %[[I]], %c1
// CHECK-NEXT:    %[[ACC:.*]], %[[K:.*]], %[[K_RUNS:.*]], %[[END:.*]] = scf.if %[[STARTS]]
// CHECK-NEXT:      %from = memref.load %starts[%[[I]]]
// CHECK-NEXT:      %[[TO:.*]] = memref.load %starts[%below]
// CHECK-NEXT:      %[[NOT_EMPTY:.*]] = arith.cmpi slt, %from, %[[TO]]
// CHECK-NEXT:      scf.yield %zero, %from, %[[NOT_EMPTY]], %[[TO]]
// CHECK:         %sum, %[[NEW_K:.*]], %[[ROW_GOES_ON:.*]] = scf.if %[[K_RUNS]]
// CHECK-NEXT:      %x = memref.load %values[%[[K]]]
// CHECK-NEXT:      %next = arith.addf %[[ACC]], %x
// CHECK-NEXT:      %[[NEXT_K:.*]] = arith.addi %[[K]], %c1
// CHECK-NEXT:      %[[MORE:.*]] = arith.cmpi slt, %[[NEXT_K]], %[[END]]
// CHECK-NEXT:      scf.yield %next, %[[NEXT_K]], %[[MORE]]
// CHECK:         %[[ENDS:.*]] = arith.select %[[ROW_GOES_ON]], %[[FALSE]], %[[TRUE]]
// CHECK-NEXT:    %[[NEW_I:.*]], %[[I_RUNS:.*]] = scf.if %[[ENDS]]
// CHECK-NEXT:      memref.store %sum, %sums[%[[I]]]
// CHECK-NEXT:      %[[NEXT_I:.*]] = arith.addi %[[I]], %c1
// CHECK-NEXT:      %[[MORE_ROWS:.*]] = arith.cmpi slt, %[[NEXT_I]], %n
// CHECK-NEXT:      scf.yield %[[NEXT_I]], %[[MORE_ROWS]]
// CHECK:         scf.yield %[[NEW_I]], %[[I_RUNS]], %[[ROW_GOES_ON]], %sum, %[[NEW_K]], %[[END]]
// REMARK:      @csr: scf.for #1 (%i): merged 2 loops into an scf.while{{$}}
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

// -----

// Sibling loops take turns, as %i_stage says. The op between them runs when the second one starts.
// CHECK-LABEL: func.func @siblings(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[THREE:[0-9]+]] = arith.constant 3 : index
// CHECK-DAG:   %[[FOUR:[0-9]+]] = arith.constant 4 : index
// CHECK:       scf.while (%i = %[[ZERO]], %i_runs = %{{.*}}, %i_stage = %[[ZERO]],
// CHECK:       ^bb0(%[[I:.*]]: index, %{{[a-z_0-9]+}}: i1, %[[STAGE:i_stage[_0-9]*]]: index,
// CHECK-NEXT:    arith.cmpi eq, %[[STAGE]], %[[ZERO]]
// CHECK-NOT:   {{affine.for|arith.div|arith.rem}}
// CHECK:           "test.first"(%[[I]], %[[J:.*]]) :
// CHECK-NEXT:      %[[NEXT_J:.*]] = arith.addi %[[J]], %[[ONE]]
// CHECK-NEXT:      arith.cmpi slt, %[[NEXT_J]], %[[I]]
// CHECK:         %[[SECOND:.*]] = arith.cmpi eq, %[[STAGE]], %[[ONE]]
// CHECK-NEXT:    %[[STARTS:.*]] = arith.select {{.*}}, %[[SECOND]]
// CHECK-NEXT:    %[[K:.*]], %{{.*}} = scf.if %[[STARTS]]
// CHECK-NEXT:      "test.between"
// CHECK-NEXT:      scf.yield %[[ZERO]],
// CHECK:         scf.if %[[SECOND]]
// CHECK-NEXT:      "test.second"(%[[I]], %[[K]])
// CHECK-NEXT:      %[[NEXT_K:.*]] = arith.addi %[[K]], %[[ONE]]
// CHECK-NEXT:      arith.cmpi slt, %[[NEXT_K]], %[[THREE]]
// CHECK:           %[[NEXT_I:.*]] = arith.addi %[[I]], %[[ONE]]
// CHECK-NEXT:      arith.cmpi slt, %[[NEXT_I]], %[[FOUR]]
// CHECK-NOT:   {{affine.for|arith.div|arith.rem}}
// CHECK:       return
// REMARK:      @siblings: affine.for #1 (%i): merged 3 loops into an scf.while{{$}}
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

// -----

// The division in the bound runs once per row, and still after the op that may exit before it
// traps.
// CHECK-LABEL: func.func @bound_after_call(
// CHECK:       %[[J:.*]], %[[J_RUNS:.*]], %[[END:.*]] = scf.if
// CHECK-NEXT:    "test.may_exit"
// CHECK-NEXT:    arith.divsi %n, %d
// CHECK-NOT:   arith.divsi
// CHECK:       scf.if %[[J_RUNS]]
// CHECK-NEXT:    "test.op"(%[[J]])
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[J]], %c1
// CHECK-NEXT:    arith.cmpi slt, %[[NEXT]], %[[END]]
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

// -----

// A rectangular nest of scf.for and affine.for has a known trip count, so it becomes an scf.for.
// CHECK-LABEL: func.func @mixed(
// CHECK-DAG:   %[[EIGHT:[0-9]+]] = arith.constant 8 : index
// CHECK:       %[[PRODUCT:.*]] = arith.muli %n, %[[EIGHT]]
// CHECK-NEXT:  %[[TOTAL:.*]] = arith.select %{{.*}}, %[[PRODUCT]], %c0
// CHECK-NEXT:  scf.for %{{.*}} = %c0 to %[[TOTAL]] step %c1 iter_args(%i = %c0, %j = %c0)
// CHECK-NEXT:    %[[J:.*]] = arith.addi %j, %c1
// CHECK-NEXT:    %[[AT_END:.*]] = arith.cmpi eq, %[[J]], %[[EIGHT]]
// CHECK-NEXT:    %[[NEXT_I:.*]], %[[NEXT_J:.*]] = scf.if %[[AT_END]]
// CHECK-NEXT:      %[[I:.*]] = arith.addi %i, %c1
// CHECK-NEXT:      scf.yield %[[I]], %c0
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %i, %[[J]]
// CHECK-NEXT:    }
// CHECK-NEXT:    memref.store %i, %m[%j]
// CHECK-NEXT:    scf.yield %[[NEXT_I]], %[[NEXT_J]]
// REMARK:      @mixed: scf.for #1 (%i): merged 2 loops{{$}}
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

// -----

// A loop inside a conditional stays a loop, and its sibling is still merged.
// CHECK-LABEL: func.func @left_out(
// CHECK:       scf.while
// CHECK-NOT:   affine.for
// CHECK:         "test.op"
// CHECK-NOT:   affine.for
// CHECK:         scf.if %c {
// CHECK-NEXT:      affine.for %k = 0 to 4 {
// REMARK:      @left_out: affine.for #1 (%i): merged 2 loops into an scf.while; stopped there: the next loop is inside scf.if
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

// -----

// Until loop %j has ended, the buffer does not exist, so memref.dim must stay next to the
// allocation.
// CHECK-LABEL: func.func @size_of_a_row_buffer(
// CHECK:       scf.while
// CHECK:         %{{.*}}, %{{.*}}, %[[SIZE:.*]] = scf.if {{.*}} -> (index, i1, index) {
// CHECK-NEXT:      %row = memref.alloc
// CHECK-NEXT:      %[[DIM:.*]] = memref.dim %row, %c0
// CHECK-NEXT:      scf.yield {{.*}}, %[[DIM]] :
// CHECK:           "test.op"(%[[SIZE]])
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
