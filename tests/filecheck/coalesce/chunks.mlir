// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{chunk=16 remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{chunk=16 depth=2}' | FileCheck %s --check-prefix=DEPTH

// Each chunk divides twice, before its rows, and the innermost loop has only the old body.
// REMARK:      @run_time_sizes: scf.parallel #1 (%i): merged 2 parallel dimensions in chunks of 16 iterations{{$}}
// CHECK-LABEL: func.func @run_time_sizes(
// CHECK:       ^bb0(%i_j_chunk: index):
// CHECK-NEXT:    %[[FIRST:.*]] = arith.muli %i_j_chunk,
// CHECK-NEXT:    %[[LAST:.*]] = arith.addi %[[FIRST]],
// CHECK-NEXT:    %[[ROW:.*]] = arith.divsi %[[FIRST]], %m
// CHECK-NEXT:    arith.divsi %[[LAST]], %m
// CHECK:         scf.for %i = %[[ROW]] to
// CHECK-NOT:       arith.{{div|rem}}
// CHECK:           scf.for %j =
// CHECK-NEXT:        "test.op"(%i, %j)
// CHECK-NEXT:      }
func.func @run_time_sizes(%n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %m) step (%c1, %c1) {
    "test.op"(%i, %j) : (index, index) -> ()
  }
  func.return
}

// -----

// Constant trip counts stay affine. With depth=2, the third dimension is a whole inner loop.
// CHECK-LABEL: func.func @affine(
// CHECK-NEXT:  "affine.parallel"() {{.*}}upperBoundsMap = affine_map<() -> (12)>
// CHECK:         affine.for %i =
// CHECK-NEXT:      affine.for %j_number = max
// CHECK-NEXT:        %j = affine.apply affine_map<(d0) -> (((d0 * 2) + 1))> (%j_number)
// CHECK-NEXT:        affine.for %k = max
// DEPTH-LABEL: func.func @affine(
// DEPTH-NEXT:  "affine.parallel"() {{.*}}upperBoundsMap = affine_map<() -> (4)>
// DEPTH:       affine.for %k = 0 to 3 {
func.func @affine() {
  affine.parallel (%i, %j, %k) = (0, 1, 0) to (6, 20, 3) step (1, 2, 1) {
    "test.op"(%i, %j, %k) : (index, index, index) -> ()
  }
  func.return
}

// -----

// An op between two loops runs once for each row, and not once for each element.
// CHECK-LABEL: func.func @op_between(
// CHECK:       scf.forall (%i_j_chunk) in (2) {
// CHECK:         scf.for %i =
// CHECK:           %square = arith.muli %i, %i
// CHECK:           scf.for %j =
// CHECK-NEXT:        "test.op"(%square, %j)
func.func @op_between() {
  scf.forall (%i) in (4) {
    %square = arith.muli %i, %i : index
    scf.forall (%j) in (5) {
      "test.op"(%square, %j) : (index, index) -> ()
    }
  }
  func.return
}

// -----

// A chunk reduces from the identity. Partial sums may now overflow, so both additions lose nsw.
// CHECK-LABEL: func.func @reduction(
// CHECK:       %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK:       "scf.parallel"({{.*}}, %x)
// CHECK:         %[[PART:.*]] = scf.for %i = {{.*}} = %[[ZERO]]) -> (i32)
// CHECK:             arith.addi %{{.*}}, %x : i32
// CHECK:         scf.reduce(%[[PART]] : i32)
// CHECK:           arith.addi %a, %b : i32
func.func @reduction(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) init (%x) -> i32 {
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b overflow<nsw> : i32
      scf.reduce.return %c : i32
    }
  }
  func.return %sum : i32
}

// -----

// A sum of floats would be rounded differently.
// REMARK: @float_sum: {{.*}} not merged: a chunk would regroup addf, which needs fastmath<reassoc>
func.func @float_sum(%x: f32) -> f32 {
  %sum = affine.parallel (%i, %j) = (0, 0) to (9, 9) reduce ("addf") -> f32 {
    affine.yield %x : f32
  }
  func.return %sum : f32
}

// -----

// An "assign" reduction has no identity.
// REMARK: @no_identity: {{.*}} not merged: a reduction has no known identity value for a chunk to start from
func.func @no_identity(%x: f32) -> f32 {
  %any = affine.parallel (%i, %j) = (0, 0) to (9, 9) reduce ("assign") -> f32 {
    affine.yield %x : f32
  }
  func.return %any : f32
}

// -----

// The end of the last chunk might overflow.
// REMARK: @too_long: {{.*}} not merged: the chunks would cover more than 2^62 iterations
func.func @too_long() {
  scf.forall (%i, %j) in (2147483648, 2147483649) {
    "test.op"(%i, %j) : (index, index) -> ()
  }
  func.return
}

// -----

// A sequential nest is left as it is.
// REMARK:      @sequential: {{.*}} not merged: it is sequential, and chunk applies only to parallel loops; try parallelize first{{$}}
// CHECK-LABEL: func.func @sequential(
// CHECK-NEXT:  affine.for %i = 0 to 9 {
// CHECK-NEXT:    affine.for %j = 0 to 9 {
func.func @sequential() {
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to 9 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  func.return
}

// -----

// MLIR frees the stack after an iteration of a parallel loop, but not after one of an scf.for.
// REMARK: @stack: {{.*}} not merged: the memref.alloca would grow the stack with each iteration of a chunk
func.func @stack() {
  scf.forall (%i, %j) in (300, 300) {
    %scratch = memref.alloca() : memref<512xi64>
    "test.op"(%scratch) : (memref<512xi64>) -> ()
  }
  func.return
}

// -----

// An allocation in an inner parallel loop stays in that loop.
// REMARK: @inner_stack: scf.forall #1 (%i): merged 2 parallel dimensions in chunks
func.func @inner_stack() {
  scf.forall (%i, %j) in (300, 300) {
    scf.forall (%k) in (%j) {
      %scratch = memref.alloca() : memref<512xi64>
      "test.op"(%scratch) : (memref<512xi64>) -> ()
    }
  }
  func.return
}

// -----

// The inner bound moves out of the nest, and only the parallel loop gets the attribute.
// CHECK-LABEL: func.func @bound_between(
// CHECK:       %m = arith.addi %n, %n
// CHECK:       scf.forall (%i_j_chunk)
// CHECK:             "test.op"
// CHECK-NEXT:      }{{$}}
// CHECK-NEXT:    }{{$}}
// CHECK-NEXT:  } {team}
func.func @bound_between(%n: index) {
  scf.forall (%i) in (4) {
    %m = arith.addi %n, %n : index
    scf.forall (%j) in (%m) {
      "test.op"(%i, %j) : (index, index) -> ()
    } {team}
  } {team}
  func.return
}
