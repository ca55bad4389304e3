// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'legalize-for-riscv{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir %}

// CHECK-LABEL: @integers
// CHECK:       arith.cmpi slt, %b, %a
// CHECK:       %[[BIT:.*]] = arith.andi
// CHECK-NEXT:  %[[GAP:.*]] = arith.subi %a, %b
// CHECK-NEXT:  %[[PART:.*]] = arith.muli %[[BIT]], %[[GAP]]
// CHECK-NEXT:  %max = arith.addi %[[PART]], %b
func.func @integers(%a: index, %b: index) -> index {
  %more = arith.cmpi sgt, %a, %b : index
  %max = arith.select %more, %a, %b : index
  return %max : index
}

// The yield of a value from outside is a copy, made by two negations.
// CHECK-LABEL: @floats
// CHECK:       scf.for {{.*}} iter_args(%{{.*}} = %b)
// CHECK-NEXT:    arith.negf %a
func.func @floats(%c: i1, %a: f32, %b: f32) -> f32 {
  %r = arith.select %c, %a, %b : f32
  return %r : f32
}

// CHECK-LABEL: @effects
// CHECK:       %[[BIT:.*]] = arith.andi
// CHECK:       scf.for %{{.*}} = %[[BIT]] to
// CHECK-NEXT:    memref.store %b
// CHECK:       scf.for %{{.*}} to %[[BIT]]
// CHECK-NEXT:    memref.store %a
func.func @effects(%c: i1, %m: memref<i32>, %a: i32, %b: i32) {
  scf.if %c {
    memref.store %a, %m[] : memref<i32>
  } else {
    memref.store %b, %m[] : memref<i32>
  }
  return
}

// REMARK: @refused: arith.cmpi #1: not legalized: an unsigned comparison
// REMARK: @refused: arith.select #1: not legalized: vector<2xi32> does not fit in a register
func.func @refused(%a: index, %v: vector<2xi32>) {
  %c = arith.cmpi ult, %a, %a : index
  %r = arith.select %c, %v, %v : vector<2xi32>
  return
}

// Nested branches that only compute all become arithmetic.
// CHECK-LABEL: @nested_branches
// CHECK-NOT:   scf.
// CHECK:       return
func.func @nested_branches(%c: i1, %d: i1, %a: i32, %b: i32) -> i32 {
  %r = scf.if %c -> i32 {
    scf.yield %a : i32
  } else {
    %s = scf.if %d -> i32 {
      scf.yield %b : i32
    } else {
      %sum = arith.addi %a, %b : i32
      scf.yield %sum : i32
    }
    scf.yield %s : i32
  }
  return %r : i32
}

// A store in an inner branch keeps the outer one from running both of its arms.
// CHECK-LABEL: @nested_store
// CHECK:       scf.for
// CHECK:         scf.for
// CHECK-NEXT:      memref.store
func.func @nested_store(%c: i1, %d: i1, %m: memref<i32>, %a: i32, %b: i32) -> i32 {
  %r = scf.if %c -> i32 {
    %s = scf.if %d -> i32 {
      memref.store %a, %m[] : memref<i32>
      scf.yield %a : i32
    } else {
      scf.yield %b : i32
    }
    scf.yield %s : i32
  } else {
    scf.yield %b : i32
  }
  return %r : i32
}

// No arith op is made on a type that arith does not take.
// REMARK-DAG: @not_signless: scf.if #1: not legalized: arith computes only on signless integers, and not on si32
// REMARK-DAG: @not_signless: arith.select #1: not legalized: {{.*}} not on ui8
// REMARK-DAG: @not_signless: ub.poison #1: not legalized: {{.*}} not on ui8
// REMARK-DAG: @not_signless: scf.for #1 (%i): not legalized: a yielded value needs a copy, {{.*}} not on si32
// REMARK-DAG: @not_signless: arith.select #2: not legalized: i0 does not fit in a register
func.func @not_signless(%c: i1, %n: index, %a: si32, %b: si32, %u: ui8, %empty: i0) {
  %r = scf.if %c -> si32 {
    scf.yield %a : si32
  } else {
    scf.yield %b : si32
  }
  %p = ub.poison : ui8
  %s = arith.select %c, %u, %p : ui8
  %swapped:2 = scf.for %i = %n to %n step %n iter_args(%x = %a, %y = %b) -> (si32, si32) {
    scf.yield %y, %x : si32, si32
  }
  %e = arith.select %c, %empty, %empty : i0
  return
}

// Constants stay out of regions that admit only certain ops.
// CHECK-LABEL: @restricted_regions
// CHECK:       scf.forall.in_parallel
// CHECK-NEXT:    tensor.parallel_insert_slice
// CHECK:       vector.mask
// CHECK-NEXT:    vector.transfer_write
func.func @restricted_regions(%out: tensor<2xi32>, %m: memref<8xi32>, %mask: vector<4xi1>, %v: vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<7> : tensor<1xi32>
  %r = scf.forall (%i) in (2) shared_outs(%o = %out) -> tensor<2xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %cst into %o[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  "vector.mask"(%mask) ({
    vector.transfer_write %v, %m[%c0] : vector<4xi32>, memref<8xi32>
    "vector.yield"() : () -> ()
  }) : (vector<4xi1>) -> ()
  return
}

// The branch folds to %i, which an affine.apply may not take as a symbol.
// CHECK-LABEL: @affine_user
// CHECK-NOT:   affine.apply
func.func @affine_user(%c: i1, %m: memref<?xindex>) {
  affine.for %i = 0 to 8 {
    %same = scf.if %c -> index {
      scf.yield %i : index
    } else {
      scf.yield %i : index
    }
    %next = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%same]
    memref.store %next, %m[%i] : memref<?xindex>
  }
  return
}
