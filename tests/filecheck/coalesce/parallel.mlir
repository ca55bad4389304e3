// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'coalesce{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}
// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'coalesce{depth=2}' | FileCheck %s --check-prefix=DEPTH
// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'coalesce{indices=count remarks=true}' 2>&1 | FileCheck %s --check-prefix=COUNT

// REMARK: @dimensions: affine.parallel #1 (%i): merged 3 parallel dimensions{{$}}
// COUNT: @dimensions: {{.*}} not merged: indices=count adds dependences, and it is parallel; indices=divide would
// CHECK-LABEL: @dimensions
// CHECK-NEXT:  affine.parallel{{.*}}upperBoundsMap = affine_map<() -> (24)>
// CHECK-NEXT:  ^bb0(%i_j_k: index):
// DEPTH-LABEL: @dimensions
// DEPTH:       ^bb0(%i_j: index, %k: index):
func.func @dimensions() {
  affine.parallel (%i, %j, %k) = (0, 0, 0) to (2, 3, 4) {
    "test.op"(%i, %j, %k) : (index, index, index) -> ()
  }
  return
}

// REMARK: @symbolic: {{.*}} merged 2 parallel dimensions into an scf.parallel, which leaves the affine dialect
func.func @symbolic(%n: index) {
  affine.parallel (%i, %j) = (0, 0) to (4, symbol(%n)) {}
  return
}

// One reduction takes the place of two. In other groups, a partial sum may overflow.
// CHECK-LABEL: @sum
// CHECK:       scf.parallel
// CHECK-NEXT:  ^bb0(%i_j: index):
// CHECK-NEXT:    scf.reduce(%x : i32)
// CHECK:         arith.addi %{{[a-z_0-9]*}}, %{{[a-z_0-9]*}} : i32
// CHECK-NOT:   scf.parallel
// CHECK:       return
func.func @sum(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
      scf.reduce(%x : i32) {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        scf.reduce.return %c : i32
      }
    }
    scf.reduce(%row : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b overflow<nsw> : i32
      scf.reduce.return %c : i32
    }
  }
  return %total : i32
}

// REMARK: @counted_again: {{.*}} not merged: a reduction of loop %j starts from a value that each row would count again
func.func @counted_again(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%x) -> i32 {
      scf.reduce(%x : i32) {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        scf.reduce.return %c : i32
      }
    }
    scf.reduce(%row : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  return %total : i32
}

// REMARK: @two_kinds: {{.*}} not merged: loop %j is not known to reduce as loop %i does
func.func @two_kinds(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
      scf.reduce(%x : i32) {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        scf.reduce.return %c : i32
      }
    }
    scf.reduce(%row : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.maxsi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  return %total : i32
}

// REMARK: @floats: {{.*}} not merged: merging would regroup addf, which needs fastmath<reassoc>
func.func @floats(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      scf.reduce(%x : f32) {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        scf.reduce.return %c : f32
      }
    }
    scf.reduce(%row : f32) {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      scf.reduce.return %c : f32
    }
  }
  return %total : f32
}

// REMARK: @fast_floats: {{.*}} merged 2 parallel dimensions
func.func @fast_floats(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %row = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      scf.reduce(%x : f32) {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b fastmath<reassoc> : f32
        scf.reduce.return %c : f32
      }
    }
    scf.reduce(%row : f32) {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b fastmath<reassoc> : f32
      scf.reduce.return %c : f32
    }
  }
  return %total : f32
}

// REMARK: @mixed: affine.parallel #1 (%i): not merged: loop %j is sequential; see parallelize and parallel-to-for
// REMARK: @mixed: affine.for #2 (%j): not merged: loop %k is parallel; see parallel-to-for
// REMARK: @mixed: affine.parallel #3 (%k): not merged: the bounds of loop %l depend on the outer %k
func.func @mixed() {
  affine.parallel (%i) = (0) to (4) {
    affine.for %j = 0 to 4 {
      affine.parallel (%k) = (0) to (4) {
        affine.parallel (%l) = (0) to (%k) {}
      }
    }
  }
  return
}

// REMARK: @effect_between: {{.*}} not merged: the nest is imperfect: test.op ahead of loop %j may have effects
func.func @effect_between() {
  affine.parallel (%i) = (0) to (4) {
    "test.op"() : () -> ()
    affine.parallel (%j) = (0) to (4) {}
  }
  return
}

// A dimension that stays moves into a loop that is always reached, so its step must not be 0.
// DEPTH-LABEL: @step_of_the_rest
// DEPTH:       %[[STEP:.*]] = arith.select %{{.*}}, %step, %c1
// DEPTH:       "scf.parallel"({{.*}}, %[[STEP]])
func.func @step_of_the_rest(%n: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.parallel (%j, %k) = (%c0, %c0) to (%c4, %c4) step (%c1, %step) {}
  }
  return
}

// REMARK: @mapped: {{.*}} not merged: attribute 'mapping' has an entry for each dimension
func.func @mapped() {
  affine.parallel (%i, %j) = (0, 0) to (4, 8) {} {mapping = ["block", "thread"]}
  return
}
