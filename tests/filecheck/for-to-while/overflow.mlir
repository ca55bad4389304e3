// RUN: xdsl-opt %s --split-input-file -p 'for-to-while{remarks=true}' 2>%t.remarks | FileCheck %s --check-prefixes=CHECK,CHECKED,AUTO
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: xdsl-opt %s --split-input-file -p 'for-to-while{overflow=exact}' | FileCheck %s --check-prefixes=CHECK,CHECKED,EXACT
// RUN: xdsl-opt %s --split-input-file -p 'for-to-while{overflow=undefined}' | FileCheck %s --check-prefixes=CHECK,UNDEF

// 126 + 2 overflows i8, so the loop also carries whether the last increment stayed in range.
// CHECK-LABEL: func.func @wraps(
// CHECKED:     %[[TRUE:.*]] = arith.constant true
// CHECKED-NEXT: scf.while (%[[I:.*]] = %lb, %[[IN_RANGE:.*]] = %[[TRUE]]) : (i8, i1) -> i8 {
// CHECKED-NEXT:   %[[BELOW:.*]] = arith.cmpi slt, %[[I]], %ub
// CHECKED-NEXT:   %[[MORE:.*]] = arith.andi %[[BELOW]], %[[IN_RANGE]]
// CHECKED-NEXT:   scf.condition(%[[MORE]]) %[[I]] : i8
// CHECKED-NEXT: } do {
// CHECKED-NEXT: ^bb0(%[[J:.*]]: i8):
// CHECKED-NEXT:   %[[NEXT:.*]] = arith.addi %[[J]], %step
// CHECKED-NEXT:   %[[GREW:.*]] = arith.cmpi slt, %[[J]], %[[NEXT]]
// CHECKED-NEXT:   scf.yield %[[NEXT]], %[[GREW]]
// UNDEF:       scf.while (%i = %lb) : (i8) -> i8 {
// REMARK:      @wraps: {{.*}} lowered in the exact form, with a check because the increment may overflow
func.func @wraps() {
  %lb = arith.constant 126 : i8
  %ub = arith.constant 127 : i8
  %step = arith.constant 2 : i8
  scf.for %i = %lb to %ub step %step : i8 {
  }
  func.return
}

// -----

// A step of 1 cannot overflow, nor can a small step to a bound that comes from a narrower type.
// CHECK-LABEL: func.func @safe(
// CHECK:       scf.while (%i = %lb) : (i32) -> i32 {
// CHECK-NEXT:    arith.cmpi slt, %i, %ub
// CHECK:       scf.while (%[[I:.*]] = %lb) : (i32) -> i32 {
// CHECK-NEXT:    arith.cmpi slt, %[[I]], %small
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

// -----

// overflow=auto assumes that run-time index values are small, unless a constant bound is huge.
// CHECK-LABEL: func.func @index(
// AUTO:        scf.while (%i = %lb) : (index) -> index {
// AUTO:        scf.while ({{.*}} = %lb, {{.*}}) : (index, i1) -> index {
// AUTO:        scf.while ({{.*}} = %huge, {{.*}}) : (index, i1) -> index {
// EXACT-COUNT-3: scf.while ({{.*}}) : (index, i1) -> index {
// UNDEF-COUNT-3: scf.while ({{.*}}) : (index) -> index {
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
