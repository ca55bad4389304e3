// RUN: loopxform-opt %s --split-input-file -p 'coalesce{remarks=true}' 2>&1 >/dev/null | FileCheck %s

// A remark names the options that would merge more loops.

// A store after the inner loop needs imperfect=true.
// CHECK:       @store_after: {{.*}} not merged: the nest is imperfect: {{.*}}; imperfect=true would merge 2 loops{{$}}
func.func @store_after(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {}
    affine.store %i, %m[%i] : memref<4xindex>
  }
  return
}

// -----

// The advice is also given if some of the loops were merged.
// CHECK:       @triangle: {{.*}} merged 2 loops; stopped there: the bounds of loop %k {{.*}}; irregular=true would merge 3 loops{{$}}
func.func @triangle() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.for %k = 0 to affine_map<(d0) -> (d0)>(%j) {}
    }
  }
  return
}

// -----

// This nest needs two options at once.
// CHECK:       @two_options: {{.*}} not merged: {{.*}}; attributes=innermost irregular=true would merge 2 loops{{$}}
func.func @two_options() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {} {pipeline = true}
  }
  return
}

// -----

// attributes=innermost is not suggested, because the two innermost loops disagree.
// CHECK:       @conflicting_attributes: {{.*}} not merged: {{.*}}; attributes=outermost irregular=true would merge 3 loops{{$}}
func.func @conflicting_attributes() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {} {ii = 1}
    affine.for %k = 0 to 4 {} {ii = 2}
  }
  return
}

// -----

// A smaller depth would leave out the loop that carries a value.
// CHECK:       @carried: affine.for #1 (%i): not merged: the nest carries a value: {{.*}}; imperfect=true would merge 4 loops; depth=3 would merge the outer loops{{$}}
func.func @carried(%x: index) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      affine.for %k = 0 to 4 {
        %r = affine.for %l = 0 to 4 iter_args(%a = %x) -> (index) {
          affine.yield %l : index
        }
      }
    }
  }
  return
}

// -----

// An outermost loop gets a remark even if there is nothing to merge it with.
// CHECK:       @alone: affine.for #1 (%i): not merged: it holds no loop
// CHECK:       @alone: affine.parallel #2 (%j): not merged: it holds no loop
// CHECK:       @alone: scf.while #3: not merged: scf.while is not a counted loop; try while-to-for first
func.func @alone(%c: i1) {
  affine.for %i = 0 to 4 {}
  affine.parallel (%j) = (0) to (4) {}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}
