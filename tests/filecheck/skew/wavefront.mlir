// RUN: loopxform-opt %s --split-input-file -p 'skew{wavefront=true}' | FileCheck %s

// Each element needs the one above it and the one to its left, so the waves are the diagonals.
// CHECK-LABEL: func.func @diagonals(
// CHECK-NEXT: affine.for %[[W:[a-z_0-9]+]] = 2 to 23 {
// CHECK-NEXT: affine.for %[[I:[a-z_0-9]+]] = max affine_map<(d0) -> (1, (d0 + -15))>(%[[W]]) to min affine_map<(d0) -> (8, d0)>(%[[W]]) {
// CHECK-NEXT: %[[J:[a-z_0-9]+]] = affine.apply affine_map<(d0, d1) -> ((d0 + (d1 * -1)))> (%[[W]], %[[I]])
// CHECK: affine.store %z, %a[%[[I]], %[[J]]]
// CHECK-NEXT: } {about_i}
// CHECK-NOT: about_j
func.func @diagonals(%a: memref<8x16xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 1 to 16 {
      %x = affine.load %a[%i - 1, %j] : memref<8x16xf32>
      %y = affine.load %a[%i, %j - 1] : memref<8x16xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %a[%i, %j] : memref<8x16xf32>
    } {about_j}
  } {about_i}
  return
}

// -----

// In a tiled nest, the waves are diagonals of tiles, and the loops within a tile stay as they are.
// CHECK-LABEL: func.func @tiles(
// CHECK-NEXT: affine.for %[[W:[a-z_0-9]+]] = 0 to 5 {
// CHECK-NEXT: affine.for %[[TILE:[a-z_0-9]+]] = max affine_map<(d0) -> (0, (d0 + -3))>(%[[W]]) to min affine_map<(d0) -> (2, (d0 + 1))>(%[[W]]) {
// CHECK-DAG: %[[J:[a-z_0-9]+]] = affine.apply affine_map<(d0, d1) -> ((((d0 * 4) + (d1 * -4)) + 1))> (%[[W]], %[[TILE]])
// CHECK-DAG: %[[I:[a-z_0-9]+]] = affine.apply affine_map<(d0) -> (((d0 * 4) + 1))> (%[[TILE]])
// CHECK: affine.for %i = affine_map<(d0) -> (d0)>(%[[I]]) to affine_map<(d0) -> ((d0 + 4))>(%[[I]]) {
// CHECK-NEXT: affine.for %j = affine_map<(d0) -> (d0)>(%[[J]]) to affine_map<(d0) -> ((d0 + 4))>(%[[J]]) {
#start = affine_map<(d0) -> (d0)>
#end = affine_map<(d0) -> (d0 + 4)>
func.func @tiles(%a: memref<9x17xf32>) {
  affine.for %i_tile = 1 to 9 step 4 {
    affine.for %j_tile = 1 to 17 step 4 {
      affine.for %i = #start(%i_tile) to #end(%i_tile) {
        affine.for %j = #start(%j_tile) to #end(%j_tile) {
          %x = affine.load %a[%i - 1, %j] : memref<9x17xf32>
          %y = affine.load %a[%i, %j - 1] : memref<9x17xf32>
          %z = arith.addf %x, %y : f32
          affine.store %z, %a[%i, %j] : memref<9x17xf32>
        }
      }
    }
  }
  return
}

// -----

// Only the outer loop carries a dependence, so the nest is left alone.
// CHECK-LABEL: func.func @already_a_wavefront(
// CHECK-NEXT: affine.for %i = 1 to 8 {
// CHECK-NEXT: affine.for %j = 1 to 16 {
func.func @already_a_wavefront(%a: memref<8x16xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 1 to 16 {
      %x = affine.load %a[%i - 1, %j - 1] : memref<8x16xf32>
      affine.store %x, %a[%i, %j] : memref<8x16xf32>
    }
  }
  return
}
