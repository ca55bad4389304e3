// RUN: xdsl-opt %s --split-input-file -p 'coalesce{attributes=innermost irregular=true remarks=true}' 2>%t.remarks | FileCheck %s --check-prefixes=CHECK,INNER
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: xdsl-opt %s --split-input-file -p 'coalesce{attributes=outermost indices=count}' | FileCheck %s --check-prefixes=CHECK,OUTER
// RUN: xdsl-opt %s --split-input-file -p 'coalesce{attributes=none tag=mine}' | FileCheck %s --check-prefixes=CHECK,NONE

// The attributes option says whose attributes the merged loop keeps. The tag is always kept.
// CHECK-LABEL: func.func @pipelined(
// INNER-NEXT:  affine.for %{{.*}} = 0 to 32 {
// INNER-NEXT:  } {pipeline = true}
// OUTER:       %[[TOTAL:.*]] = arith.constant 32 : index
// OUTER:       scf.for {{.*}} to %[[TOTAL]] step
// OUTER-NEXT:  } {mine, unroll = 2 : i32}
// NONE-NEXT:   affine.for %{{.*}} = 0 to 32 {
// NONE-NEXT:   } {mine}
func.func @pipelined() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
    } {pipeline = true}
  } {mine, unroll = 2 : i32}
  func.return
}

// -----

// attributes=innermost declines two innermost loops that give one attribute different values.
// CHECK-LABEL: func.func @two_innermost(
// INNER-NEXT:  affine.for %i = 0 to 4 {
// INNER-NEXT:    affine.for %j = 0 to 8 {
// INNER-NEXT:    } {ii = 1 : i32}
// INNER-NEXT:    affine.for %k = 0 to 8 {
// INNER-NEXT:    } {ii = 2 : i32}
// REMARK:      @two_innermost: {{.*}} not merged: the innermost loops differ in attribute 'ii'; attributes=outermost would merge 3 loops
func.func @two_innermost() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
    } {ii = 1 : i32}
    affine.for %k = 0 to 8 {
    } {ii = 2 : i32}
  } {mine}
  func.return
}
