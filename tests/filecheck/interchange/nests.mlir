// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'interchange{order=1,0 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Each loop keeps its bounds, its step and its attributes.
// REMARK: @rectangle: affine.for #1 (%i): interchanged
// CHECK-LABEL: @rectangle(
// CHECK-NEXT:  affine.for %j = 0 to 16 step 2 {
// CHECK-NEXT:    affine.for %i = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }{{$}}
// CHECK-NEXT:  } {pipeline}
// CHECK-NEXT:  return
func.func @rectangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 16 step 2 {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    } {pipeline}
  }
  return
}

// -----

// The triangle 0 <= j <= i < n gets new bounds.
// CHECK-LABEL: @triangle(
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    affine.for %i = affine_map<(d0) -> (d0)>(%j) to %n {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// For 0 <= j < i < n, the outer loop ends at %n, because the tight bound %n - 1 may overflow.
// CHECK-LABEL: @strict_triangle(
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:    affine.for %i = affine_map<(d0) -> ((d0 + 1))>(%j) to %n {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @strict_triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// The inner step may be zero if the outer loop is empty, so a select replaces it in that case.
// CHECK-LABEL: @unreached_step(
// CHECK-NEXT:  %c0 = arith.constant 0 : index
// CHECK-NEXT:  %c1 = arith.constant 1 : index
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %c0, %n
// CHECK-NEXT:  %[[STEP:.*]] = arith.select %[[RUNS]], %step, %[[C1]]
// CHECK-NEXT:  scf.for %j = %c0 to %n step %[[STEP]] {
// CHECK-NEXT:    scf.for %i = %c0 to %n step %c1 {
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @unreached_step(%n: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %step {}
  }
  return
}

// -----

// A select cannot replace a step that is also a bound of the outer loop.
// REMARK: @step_is_a_bound: {{.*}} the step of loop %j is also an outer bound, and may be zero
// CHECK-LABEL: @step_is_a_bound(
// CHECK:       scf.for %i = %c0 to %n step %c1 {
// CHECK-NEXT:    scf.for %j = %c0 to %c1 step %n {
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @step_is_a_bound(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %c1 step %n {}
  }
  return
}

// -----

// Interchange would reverse a dependence with distance (1, -1).
// REMARK: @skewed: {{.*}} not interchanged: the store to %m {{.*}} at distance (1, -1)
// CHECK-LABEL: @skewed(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i + -1, %j + 1]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @skewed(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// The parallel loop would carry a dependence if it moved outwards.
// REMARK: @parallel_inside: {{.*}} not interchanged: {{.*}} at distance (1, 1)
// CHECK-LABEL: @parallel_inside(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    "affine.parallel"() {{.*}}lowerBoundsMap = affine_map<() -> (0)>{{.*}}upperBoundsMap = affine_map<() -> (8)>{{.*}}steps = [1 : i64]
// CHECK-NEXT:    ^bb0(%j: index):
// CHECK-NEXT:      %x = affine.load %m[%i + -1, %j + -1]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:      affine.yield
// CHECK-NEXT:    })
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @parallel_inside(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.parallel (%j) = (0) to (8) {
      %x = affine.load %m[%i - 1, %j - 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// A load between the loops makes the nest imperfect.
// REMARK: @loaded_bound: {{.*}} not interchanged: 2 perfectly nested loops are needed, but memref.load is outside
// CHECK-LABEL: @loaded_bound(
// CHECK:       scf.for %i = %c0 to %n step %c1 {
// CHECK-NEXT:    %end = memref.load %ends[%i]
// CHECK-NEXT:    scf.for %j = %c0 to %end step %c1 {
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @loaded_bound(%ends: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %end = memref.load %ends[%i] : memref<?xindex>
    scf.for %j = %c0 to %end step %c1 {}
  }
  return
}

// -----

// An inner bound that is the square of the outer induction variable is not affine.
// REMARK: @square: {{.*}} not interchanged: the bounds of loop %j are not affine
// CHECK-LABEL: @square(
// CHECK:       scf.for %i = %c0 to %n step %c1 {
// CHECK-NEXT:    %end = arith.muli %i, %i
// CHECK-NEXT:    scf.for %j = %c0 to %end step %c1 {
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @square(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %end = arith.muli %i, %i : index
    scf.for %j = %c0 to %end step %c1 {}
  }
  return
}

// -----

// The new bound %T + %n - 2 could overflow, so the sizes are tested, and the old nest is kept.
// REMARK: @skewed_with_run_time_sizes: affine.for #1 (%t): interchanged, under a run-time test that the new bounds do not overflow
// CHECK-LABEL: @skewed_with_run_time_sizes(
// CHECK:       %[[LIMIT:.*]] = arith.constant 281474976710656 : index
// CHECK:       %[[T_FITS:.*]] = arith.cmpi ult, %T, %[[LIMIT]]
// CHECK-NEXT:  %[[FIRST:.*]] = arith.select %{{.*}}, %[[T_FITS]], %[[FALSE:.*]] : i1
// CHECK-NEXT:  %[[N_FITS:.*]] = arith.cmpi ult, %n, %[[LIMIT]]
// CHECK-NEXT:  %[[BOTH:.*]] = arith.select %[[FIRST]], %[[N_FITS]], %[[FALSE]]
// CHECK:       %[[N:.*]] = arith.select %{{.*}}, %n, %{{.*}} : index
// CHECK-NEXT:  scf.if %[[BOTH]] {
// CHECK-NEXT:    affine.for %s = 1 to affine_map<()[s0, s1] -> (((s0 + s1) + -2))>()[%T, %[[N]]] {
// CHECK-NEXT:      affine.for %t = max affine_map<(d0)[s0] -> (0, (((s0 * -1) + d0) + 2))>(%s)[%[[N]]] to min affine_map<(d0)[s0] -> (s0, d0)>(%s)[%T] {
// CHECK-NEXT:        %x = affine.load %a[%s + %t * -1 + 1]
// CHECK-NEXT:        affine.store %x, %a[%s + %t * -1]
// CHECK:       } else {
// CHECK-NEXT:    affine.for %t_fallback = 0 to %T {
// CHECK-NEXT:      affine.for %s_fallback = {{.*}}(%t_fallback) to {{.*}}(%t_fallback)[%n] {
// CHECK:       }{loopxform.versioned}
func.func @skewed_with_run_time_sizes(%a: memref<?xf64>, %T: index, %n: index) {
  affine.for %t = 0 to %T {
    affine.for %s = affine_map<(d0) -> (d0 + 1)>(%t) to affine_map<(d0)[s0] -> (d0 + s0 - 1)>(%t)[%n] {
      %x = affine.load %a[%s - %t + 1] : memref<?xf64>
      affine.store %x, %a[%s - %t] : memref<?xf64>
    }
  }
  return
}
