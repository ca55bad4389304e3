// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'coalesce{imperfect=true remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Nests that imperfect=true declines. The second RUN line checks that the IR is unchanged.

// The merged loop would free the buffer after one iteration, while the rest of the row needs it.
// CHECK:       @stack: {{.*}} not merged: the memref.alloca before loop %j may have to outlive its iteration
func.func @stack(%x: f32) {
  affine.for %i = 0 to 3 {
    %buffer = memref.alloca() : memref<f32>
    affine.for %j = 0 to 4 {
      affine.store %x, %buffer[] : memref<f32>
    }
  }
  func.return
}

// -----

// Merging an imperfect nest could make the attribute {parallel} untrue.
// CHECK:       @with_attribute: {{.*}} not merged: the nest is imperfect: {{.*}} (imperfect=true does not apply with attribute 'parallel')
func.func @with_attribute() {
  affine.for %i = 0 to 3 {
    "test.op"() : () -> ()
    affine.for %j = 0 to 4 {
    } {parallel}
  } {parallel}
  func.return
}

// -----

// affine.prefetch cannot be lowered, so its index has to remain a valid affine dimension.
// CHECK:       @must_stay_affine: {{.*}} not merged: affine ops in the band may have to be lowered, but affine.prefetch has no lowering
// CHECK:       @must_stay_affine: {{.*}} not merged: the new loop cannot be affine, but affine.prefetch has no lowering
func.func @must_stay_affine(%m: memref<?xf32>, %n: index) {
  affine.for %i = 0 to 4 {
    "test.op"() : () -> ()
    affine.for %j = 0 to 4 {
      "affine.prefetch"(%m, %j) <{isDataCache = true, isWrite = false, localityHint = 3 : i32, map = affine_map<(d0) -> (d0)>}> : (memref<?xf32>, index) -> ()
    }
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 4 {
      "affine.prefetch"(%m, %j) <{isDataCache = true, isWrite = false, localityHint = 3 : i32, map = affine_map<(d0) -> (d0)>}> : (memref<?xf32>, index) -> ()
    }
  }
  func.return
}
