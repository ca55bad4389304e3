// RUN: xdsl-opt %s -p 'coalesce{attributes=innermost irregular=true remarks=true}' 2>&1 | FileCheck %s --check-prefix=INNER
// RUN: xdsl-opt %s -p 'coalesce{attributes=outermost indices=count}' | FileCheck %s --check-prefix=OUTER
// RUN: xdsl-opt %s -p 'coalesce{attributes=none tag=mine}' | FileCheck %s --check-prefix=NONE

// INNER: @two_innermost: {{.*}} not merged: the innermost loops differ in attribute 'ii'; attributes=outermost would merge 3 loops

// INNER-LABEL: func.func @pipelined
// INNER-NEXT:  affine.for %i_j = 0 to 32 {
// INNER-NEXT:  } {pipeline = true}
// OUTER-LABEL: func.func @pipelined
// OUTER:       scf.for %i_j
// OUTER-NEXT:  } {mine, unroll = 2 : i32}
// NONE-LABEL:  func.func @pipelined
// NONE-NEXT:   affine.for %i_j = 0 to 32 {
// NONE-NEXT:   } {mine}
func.func @pipelined() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
    } {pipeline = true}
  } {mine, unroll = 2 : i32}
  func.return
}

func.func @two_innermost() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
    } {ii = 1 : i32}
    affine.for %k = 0 to 8 {
    } {ii = 2 : i32}
  }
  func.return
}
