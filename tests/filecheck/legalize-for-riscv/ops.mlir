// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'legalize-for-riscv{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}

// `sgt` becomes `slt`, and a select of integers becomes %b + (%a - %b) * bit.
// CHECK-LABEL: func.func @integers(
// CHECK-NEXT:  %[[MORE:.*]] = arith.cmpi slt, %b, %a
// CHECK-NEXT:  %[[BIT_WIDE:.*]] = arith.index_cast %[[MORE]] : i1 to index
// CHECK-NEXT:  %[[BIT_MASK:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[BIT:.*]] = arith.andi %[[BIT_WIDE]], %[[BIT_MASK]]
// CHECK-NEXT:  %[[GAP:.*]] = arith.subi %a, %b
// CHECK-NEXT:  %[[PART:.*]] = arith.muli %[[BIT]], %[[GAP]]
// CHECK-NEXT:  %[[MAX:.*]] = arith.addi %[[PART]], %b
// CHECK-NEXT:  func.return %[[MAX]]
func.func @integers(%a: index, %b: index) -> index {
  %more = arith.cmpi sgt, %a, %b : index
  %max = arith.select %more, %a, %b : index
  return %max : index
}

// -----

// A select of floats becomes a loop of at most one iteration. It yields %a copied by negations.
// CHECK-LABEL: func.func @floats(
// CHECK-NEXT:  %[[BIT_WIDE:.*]] = arith.index_cast %c : i1 to index
// CHECK-NEXT:  %[[BIT_MASK:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[BIT:.*]] = arith.andi %[[BIT_WIDE]], %[[BIT_MASK]]
// CHECK-NEXT:  %[[R_C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[R_C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[R:.*]] = scf.for %{{.*}} = %[[R_C0]] to %[[BIT]] step %[[R_C1]] iter_args(%{{.*}} = %b)
// CHECK-NEXT:    %[[N1:.*]] = arith.negf %a
// CHECK-NEXT:    %[[N2:.*]] = arith.negf %[[N1]]
// CHECK-NEXT:    %[[N3:.*]] = arith.negf %[[N2]]
// CHECK-NEXT:    %[[N4:.*]] = arith.negf %[[N3]]
// CHECK-NEXT:    scf.yield %[[N4]]
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[R]]
func.func @floats(%c: i1, %a: f32, %b: f32) -> f32 {
  %r = arith.select %c, %a, %b : f32
  return %r : f32
}

// -----

// A branch with side effects becomes two loops, of which exactly one runs.
// CHECK-LABEL: func.func @effects(
// CHECK-NEXT:  %[[BIT_WIDE:.*]] = arith.index_cast %c : i1 to index
// CHECK-NEXT:  %[[BIT_MASK:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[BIT:.*]] = arith.andi %[[BIT_WIDE]], %[[BIT_MASK]]
// CHECK-NEXT:  %[[END:.*]] = arith.constant 1 : index
// CHECK-NEXT:  scf.for %{{.*}} = %[[BIT]] to %[[END]] step %[[END]] {
// CHECK-NEXT:    memref.store %b, %m[]
// CHECK-NEXT:  }
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  scf.for %{{.*}} = %[[C0]] to %[[BIT]] step %[[C1]] {
// CHECK-NEXT:    memref.store %a, %m[]
// CHECK-NEXT:  }
func.func @effects(%c: i1, %m: memref<i32>, %a: i32, %b: i32) {
  scf.if %c {
    memref.store %a, %m[] : memref<i32>
  } else {
    memref.store %b, %m[] : memref<i32>
  }
  return
}

// -----

// An unsigned comparison and a select of vectors are declined.
// REMARK: @refused: arith.cmpi #1: not legalized: an unsigned comparison
// REMARK: @refused: arith.select #1: not legalized: vector<2xi32> does not fit in a register
// CHECK-LABEL: func.func @refused(
// CHECK-NEXT:  %c = arith.cmpi ult, %a, %a
// CHECK-NEXT:  %r = arith.select %c, %v, %v
func.func @refused(%a: index, %v: vector<2xi32>) {
  %c = arith.cmpi ult, %a, %a : index
  %r = arith.select %c, %v, %v : vector<2xi32>
  return
}

// -----

// Nested branches without side effects all become arithmetic.
// CHECK-LABEL: func.func @nested_branches(
// CHECK-NEXT:  %[[SUM:.*]] = arith.addi %a, %b
// CHECK-NEXT:  %[[D_WIDE:.*]] = arith.index_cast %d : i1 to index
// CHECK-NEXT:  %[[D_MASK:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[D:.*]] = arith.andi %[[D_WIDE]], %[[D_MASK]]
// CHECK-NEXT:  %[[S_BIT:.*]] = arith.index_cast %[[D]] : index to i32
// CHECK-NEXT:  %[[S_GAP:.*]] = arith.subi %b, %[[SUM]]
// CHECK-NEXT:  %[[S_PART:.*]] = arith.muli %[[S_BIT]], %[[S_GAP]]
// CHECK-NEXT:  %[[S:.*]] = arith.addi %[[S_PART]], %[[SUM]]
// CHECK-NEXT:  %[[C_WIDE:.*]] = arith.index_cast %c : i1 to index
// CHECK-NEXT:  %[[C_MASK:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[C:.*]] = arith.andi %[[C_WIDE]], %[[C_MASK]]
// CHECK-NEXT:  %[[R_BIT:.*]] = arith.index_cast %[[C]] : index to i32
// CHECK-NEXT:  %[[R_GAP:.*]] = arith.subi %a, %[[S]]
// CHECK-NEXT:  %[[R_PART:.*]] = arith.muli %[[R_BIT]], %[[R_GAP]]
// CHECK-NEXT:  %[[R:.*]] = arith.addi %[[R_PART]], %[[S]]
// CHECK-NEXT:  func.return %[[R]]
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

// -----

// A store in an inner branch means that the outer branch cannot be speculated either.
// CHECK-LABEL: func.func @nested_store(
// CHECK-NEXT:  %[[C_WIDE:.*]] = arith.index_cast %c : i1 to index
// CHECK-NEXT:  %[[C_MASK:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[C:.*]] = arith.andi %[[C_WIDE]], %[[C_MASK]]
// CHECK-NEXT:  %[[R_C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[R_C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[R:.*]] = scf.for %{{.*}} = %[[R_C0]] to %[[C]] step %[[R_C1]] iter_args(%{{.*}} = %b)
// CHECK-NEXT:    %[[D_WIDE:.*]] = arith.index_cast %d : i1 to index
// CHECK-NEXT:    %[[D_MASK:.*]] = arith.constant 1 : index
// CHECK-NEXT:    %[[D:.*]] = arith.andi %[[D_WIDE]], %[[D_MASK]]
// CHECK-NEXT:    %[[S_C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:    %[[S_C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:    %[[S:.*]] = scf.for %{{.*}} = %[[S_C0]] to %[[D]] step %[[S_C1]] iter_args(%{{.*}} = %b)
// CHECK-NEXT:      memref.store %a, %m[]
// CHECK:         scf.yield %[[S]]
// CHECK-NEXT:  }
// CHECK-NEXT:  func.return %[[R]]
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

// -----

// Ops on types that arith does not support are declined.
// REMARK-DAG: @not_signless: scf.if #1: not legalized: arith computes only on signless integers, and not on si32
// REMARK-DAG: @not_signless: arith.select #1: not legalized: {{.*}} not on ui8
// REMARK-DAG: @not_signless: ub.poison #1: not legalized: {{.*}} not on ui8
// REMARK-DAG: @not_signless: scf.for #1 (%i): not legalized: a yielded value needs a copy, {{.*}} not on si32
// REMARK-DAG: @not_signless: arith.select #2: not legalized: i0 does not fit in a register
// CHECK-LABEL: func.func @not_signless(
// CHECK-NEXT:  %r = scf.if %c
// CHECK:       %p = ub.poison : ui8
// CHECK-NEXT:  %s = arith.select %c, %u, %p
// CHECK-NEXT:  scf.for %i = %n to %n step %n iter_args(%x = %a, %y = %b)
// CHECK-NEXT:    scf.yield %y, %x
// CHECK-NEXT:  }
// CHECK-NEXT:  %e = arith.select %c, %empty, %empty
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

// -----

// Constants are not moved into regions that allow only certain ops.
// CHECK-LABEL: func.func @restricted_regions(
// CHECK:       scf.forall.in_parallel {
// CHECK-NEXT:    tensor.parallel_insert_slice %cst into
// CHECK:       "vector.mask"(%mask) ({
// CHECK-NEXT:    vector.transfer_write %v, %m[%c0]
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

// -----

// The branch folds to %i, which is not a valid symbol, so the affine.apply that uses it is lowered.
// CHECK-LABEL: func.func @affine_user(
// CHECK-NEXT:  affine.for %[[I:.*]] = 0 to 8 {
// CHECK-NEXT:    %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[I]], %[[C1]]
// CHECK-NEXT:    memref.store %[[NEXT]], %m[%[[I]]]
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
