// RUN: xdsl-opt %s -p for-to-while | FileCheck %s
// RUN: xdsl-opt %s -p 'for-to-while{remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=AUTO
// RUN: xdsl-opt %s -p 'for-to-while{remarks=true overflow=exact}' 2>&1 >/dev/null | FileCheck %s --check-prefix=EXACT
// RUN: xdsl-opt %s -p 'for-to-while{remarks=true overflow=undefined}' 2>&1 >/dev/null | FileCheck %s --check-prefix=UNDEFINED

// The exact form also carries whether the last increment stayed in range.
// CHECK-LABEL: @wraps
// CHECK:       %[[TRUE:.*]] = arith.constant true
// CHECK-NEXT:  scf.while (%[[I:.*]] = %lb, %[[IN_RANGE:.*]] = %[[TRUE]]) : (i8, i1) -> i8 {
// CHECK-NEXT:    %[[BELOW:.*]] = arith.cmpi slt, %[[I]], %ub
// CHECK-NEXT:    %[[MORE:.*]] = arith.andi %[[BELOW]], %[[IN_RANGE]]
// CHECK-NEXT:    scf.condition(%[[MORE]]) %[[I]] : i8
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^{{.*}}(%[[J:.*]]: i8):
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[J]], %step
// CHECK-NEXT:    %[[GREW:.*]] = arith.cmpi slt, %[[J]], %[[NEXT]]
// CHECK-NEXT:    scf.yield %[[NEXT]], %[[GREW]]
// AUTO:      @wraps: {{.*}} exact form
// EXACT:     @wraps: {{.*}} exact form
// UNDEFINED: @wraps: {{.*}} plain form
func.func @wraps() {
  %lb = arith.constant 126 : i8
  %ub = arith.constant 127 : i8
  %step = arith.constant 2 : i8
  scf.for %i = %lb to %ub step %step : i8 {
  }
  func.return
}

// A step of one cannot wrap, nor can a small step to a bound from a narrower type.
// AUTO-COUNT-2:  @safe: {{.*}} plain form
// EXACT-COUNT-2: @safe: {{.*}} plain form
func.func @safe(%lb: i32, %ub: i32, %byte: i8) {
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  scf.for %i = %lb to %ub step %c1 : i32 {
  }
  %small = arith.extsi %byte : i8 to i32
  scf.for %i = %lb to %small step %c4 : i32 {
  }
  func.return
}

// `auto` trusts `index` until a constant gives it cause not to.
// AUTO:          @index: {{.*}} plain form
// AUTO-COUNT-2:  @index: {{.*}} exact form
// EXACT-COUNT-3: @index: {{.*}} exact form
func.func @index(%lb: index, %ub: index, %step: index) {
  scf.for %i = %lb to %ub step %step {
  }
  %max = arith.constant 9223372036854775807 : index
  scf.for %i = %lb to %max step %step {
  }
  %huge = arith.constant 9223372036854775806 : index
  scf.for %i = %huge to %ub step %step {
  }
  func.return
}
