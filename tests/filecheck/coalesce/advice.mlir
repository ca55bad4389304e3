// RUN: loopxform-opt %s -p 'coalesce{remarks=true}' 2>&1 >/dev/null | FileCheck %s

// A refusal names the option that lifts it, and no loop is passed over in silence.

// CHECK: @store_after: {{.*}} not merged: the nest is imperfect: {{.*}}; imperfect=true would merge 2 loops{{$}}
func.func @store_after(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {}
    affine.store %i, %m[%i] : memref<4xindex>
  }
  return
}

// CHECK: @triangle: {{.*}} merged 2 loops; stopped there: the bounds of loop %k {{.*}}; irregular=true would merge 3 loops{{$}}
func.func @triangle() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.for %k = 0 to affine_map<(d0) -> (d0)>(%j) {}
    }
  }
  return
}

// CHECK: @two_options: {{.*}} not merged: {{.*}}; attributes=innermost irregular=true would merge 2 loops{{$}}
func.func @two_options() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {} {pipeline = true}
  }
  return
}

// CHECK: @two_hints: {{.*}} not merged: {{.*}}; attributes=outermost irregular=true would merge 3 loops{{$}}
func.func @two_hints() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {} {ii = 1}
    affine.for %k = 0 to 4 {} {ii = 2}
  }
  return
}

// CHECK: @carried: affine.for #1 (%i): not merged: the nest carries a value: {{.*}}; imperfect=true would merge 4 loops; depth=3 would merge the outer ones{{$}}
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

// CHECK: @alone: affine.for #1 (%i): not merged: it holds no loop
// CHECK: @alone: affine.parallel #2 (%j): not merged: it holds no loop
// CHECK: @alone: scf.while #3: not merged: scf.while is not a counted loop; while-to-for raises a counted scf.while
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
