// RUN: loopxform-opt %s --split-input-file -p 'version-loops{min-trips=1,8 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file %t.mlir %}
// RUN: loopxform-opt %s --split-input-file -p 'version-loops{min-trips=1,1,8 remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=THIRD

// %m may be poison if the outer loop is empty, so a select tests it only if that loop runs.
// CHECK-LABEL: @inner(
// CHECK-DAG:   %[[ZERO:.*]] = arith.constant 0 : index
// CHECK-DAG:   %[[SPAN:.*]] = arith.constant 14 : index
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %[[ZERO]], %n
// CHECK-NEXT:  %[[LONG:.*]] = arith.cmpi slt, %[[SPAN]], %m
// CHECK-NEXT:  %[[BOTH:.*]] = arith.select %[[RUNS]], %[[LONG]], %{{.*}} : i1
// CHECK-NEXT:  scf.if %[[BOTH]] {
// CHECK:       } else {
// CHECK-NEXT:    affine.for %i_fallback
func.func @inner(%n: index, %m: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m step 2 {
    }
  }
  func.return
}

// -----

// The inner bound changes with the outer loop.
// REMARK: @triangle: affine.for #1 (%i): not versioned: the trip count of loop %j cannot be computed before the nest
func.func @triangle(%n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
    }
  }
  func.return
}

// -----

// The first version would never run.
// REMARK: @short: affine.for #1 (%i): not versioned: loop %j never has 8 iterations
func.func @short(%n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 3 {
    }
  }
  func.return
}

// -----

// The assertion may keep the nest from ever using %m.
// REMARK: @asserts: affine.for #1 (%i): not versioned: a bound of loop %j may be poison if the nest does not reach that loop; llvm.noundef
func.func @asserts(%m: index, %ok: i1) {
  affine.for %i = 0 to 4 {
    cf.assert %ok, "no size"
    affine.for %j = 0 to %m {
    }
  }
  func.return
}

// -----

// There is no second loop to test.
// REMARK: @single: affine.for #1 (%i): not versioned: min-trips has 2 numbers, but the nest has 1 induction variable
func.func @single(%n: index) {
  affine.for %i = 0 to %n {
  }
  func.return
}

// -----

// From 100 to -100, the span wraps to 56, and from -100 to 100 it wraps to -56. So a narrow loop is
// first tested for having an iteration, and its span is then read as unsigned.
// CHECK-LABEL: @narrow(
// CHECK:       %[[SPAN:.*]] = arith.subi %upper, %lower : i8
// CHECK:       %[[RUNS:.*]] = arith.cmpi slt, %lower, %upper : i8
// CHECK:       %[[LONG:.*]] = arith.cmpi ult, %{{.*}}, %[[SPAN]] : i8
// CHECK:       arith.select %[[RUNS]], %[[LONG]]
func.func @narrow(%lower: i8, %upper: i8) {
  %step = arith.constant 20 : i8
  affine.for %i = 0 to 4 {
    scf.for %j = %lower to %upper step %step : i8 {
    }
  }
  func.return
}

// -----

// The test needs a constant step.
// REMARK: @run_time_step: affine.for #1 (%i): not versioned: the trip count of loop %j cannot be computed
func.func @run_time_step(%n: index, %step: index) {
  %zero = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    scf.for %j = %zero to %n step %step {
    }
  }
  func.return
}

// -----

// A loop that is known to be long enough needs no test.
// CHECK-LABEL: @long(
// CHECK-NEXT:  affine.for %i = 0 to 4 {
func.func @long() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
    }
  }
  func.return
}

// -----

// No test before the nest can tell whether the triangular loop ever reaches the loop that uses %m.
// THIRD: @in_a_triangle: affine.for #1 (%i): not versioned: a bound of loop %k may be poison
func.func @in_a_triangle(%n: index, %m: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.for %k = 0 to %m {
      }
    }
  }
  func.return
}

// -----

// The nest divides by %d only if the outer loop runs.
// REMARK: @divides: affine.for #1 (%i): not versioned: the trip count of loop %j cannot be computed
func.func @divides(%n: index, %d: index) {
  affine.for %i = 0 to %d {
    affine.for %j = 0 to affine_map<()[n, d] -> (n floordiv d)>()[%n, %d] {
    }
  }
  func.return
}
