// RUN: loopxform-opt %s -p 'legalize-for-riscv{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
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
// REMARK: @refused: arith.select #1: not legalized: vector<2xi32> fits no register
func.func @refused(%a: index, %v: vector<2xi32>) {
  %c = arith.cmpi ult, %a, %a : index
  %r = arith.select %c, %v, %v : vector<2xi32>
  return
}
