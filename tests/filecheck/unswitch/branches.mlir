// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'unswitch{max-ops=30 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// The condition moves out of the whole nest, and both branches on it are removed.
// REMARK-DAG: @nest: affine.for #2 (%j): unswitched an scf.if
// CHECK-LABEL: @nest(
// CHECK:       %test = arith.cmpi eq, %mode, %c1
// CHECK-NEXT:  scf.if %test {
// CHECK-NEXT:    affine.for %i = 0 to 8 {
// CHECK-NEXT:      affine.for %j = 0 to 8 {
// CHECK-NEXT:        "test.op"() {a}
// CHECK-NEXT:        "test.op"() {c}
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  } else {
// CHECK-NEXT:    affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:      affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:        "test.op"() {b}
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @nest(%mode: index) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %test = arith.cmpi eq, %mode, %c1 : index
      scf.if %test { "test.op"() {a} : () -> () } else { "test.op"() {b} : () -> () }
      scf.if %test { "test.op"() {c} : () -> () }
    }
  }
  return
}

// -----

// A condition on the outer induction variable moves out of the inner loop only.
// CHECK-LABEL: @outer_index(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    "affine.if"(%i) <{condition = affine_set<(d0) : ((d0 + -4) >= 0)>}> ({
// CHECK-NEXT:      affine.for %j = 0 to 8 {
// CHECK-NEXT:        "test.op"(%j)
// CHECK-NEXT:      }
// CHECK-NEXT:      affine.yield
// CHECK-NEXT:    }, {
// CHECK-NEXT:      affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:      }
// CHECK-NEXT:      affine.yield
// CHECK-NEXT:    })
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @outer_index() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.if affine_set<(d0) : (d0 - 4 >= 0)>(%i) { "test.op"(%j) : (index) -> () }
    }
  }
  return
}

// -----

// The condition may be poison if the loop is empty, so the new branch tests that first.
// CHECK-LABEL: @may_be_empty(
// CHECK-NEXT:  %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[FALSE:.*]] = arith.constant false
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %[[C0]], %n
// CHECK-NEXT:  %[[CONDITION:.*]] = arith.select %[[RUNS]], %flag, %[[FALSE]]
// CHECK-NEXT:  scf.if %[[CONDITION]] {
// CHECK-NEXT:    affine.for %i = 0 to %n {
// CHECK-NEXT:      "test.op"()
// CHECK-NEXT:    }
// CHECK-NEXT:  } else {
// CHECK-NEXT:    affine.for %{{.*}} = 0 to %n {
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @may_be_empty(%flag: i1, %n: index) {
  affine.for %i = 0 to %n {
    scf.if %flag { "test.op"() : () -> () }
  }
  return
}

// -----

// After an op that may not return, only a condition that cannot be poison moves.
// REMARK-DAG: @after_a_call: {{.*}} may be poison when it is not reached, and test.external may not return; llvm.noundef
// CHECK-LABEL: @after_a_call(
// CHECK-NEXT:  scf.if %sure {
// CHECK-NEXT:    affine.for %i = 0 to 8 {
// CHECK-NEXT:      "test.external"()
// CHECK-NEXT:      scf.if %flag {
// CHECK-NEXT:        "test.op"() {a}
// CHECK-NEXT:      }
// CHECK-NEXT:      "test.op"() {b}
// CHECK-NEXT:    }
// CHECK-NEXT:  } else {
// CHECK-NEXT:    affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:      "test.external"()
// CHECK-NEXT:      scf.if %flag {
// CHECK-NEXT:        "test.op"() {a}
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @after_a_call(%flag: i1, %sure: i1 {llvm.noundef}) {
  affine.for %i = 0 to 8 {
    "test.external"() : () -> ()
    scf.if %flag { "test.op"() {a} : () -> () }
    scf.if %sure { "test.op"() {b} : () -> () }
  }
  return
}

// -----

// Unswitching stops before the copies of the loop would exceed max-ops.
// REMARK-DAG: @growth: {{.*}} not unswitched: its copies would have more than max-ops=30 ops
// CHECK-LABEL: @growth(
// CHECK-NEXT:  scf.if %a {
// CHECK-NEXT:    scf.if %b {
// CHECK-NEXT:      affine.for %i = 0 to 8 {
// CHECK-NEXT:        memref.store %a, %m[]
// CHECK-NEXT:        memref.store %b, %m[]
// CHECK-NEXT:        scf.if %c {
// CHECK-NEXT:          memref.store %c, %m[]
// CHECK-NEXT:        }
// CHECK-NEXT:      }
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.if %c {
// CHECK-NEXT:        affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:          memref.store %a, %m[]
// CHECK-NEXT:          memref.store %c, %m[]
// CHECK-NEXT:        }
// CHECK-NEXT:      } else {
// CHECK-NEXT:        affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:          memref.store %a, %m[]
// CHECK-NEXT:        }
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  } else {
// CHECK-NEXT:    affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:      scf.if %b {
// CHECK-NEXT:        memref.store %b, %m[]
// CHECK-NEXT:      }
// CHECK-NEXT:      scf.if %c {
// CHECK-NEXT:        memref.store %c, %m[]
// CHECK-NEXT:      }
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @growth(%a: i1, %b: i1, %c: i1, %m: memref<i1>) {
  affine.for %i = 0 to 8 {
    scf.if %a { memref.store %a, %m[] : memref<i1> }
    scf.if %b { memref.store %b, %m[] : memref<i1> }
    scf.if %c { memref.store %c, %m[] : memref<i1> }
  }
  return
}

// -----

// A loop with a barrier is not copied, as all threads must reach the same barrier.
// REMARK-DAG: @barrier: {{.*}} gpu.barrier cannot be copied, as all threads may have to reach it
// CHECK-LABEL: @barrier(
// CHECK-NEXT:  affine.for %i = 0 to 8 {
// CHECK-NEXT:    scf.if %flag {
// CHECK-NEXT:      "test.op"()
// CHECK-NEXT:    }
// CHECK-NEXT:    "gpu.barrier"()
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @barrier(%flag: i1) {
  affine.for %i = 0 to 8 {
    scf.if %flag { "test.op"() : () -> () }
    "gpu.barrier"() : () -> ()
  }
  return
}
