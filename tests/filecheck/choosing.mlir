// RUN: xdsl-opt %s -p 'coalesce{function=other remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=FUNCTION
// RUN: xdsl-opt %s -p 'coalesce{loop=j remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=NAME
// RUN: xdsl-opt %s -p 'coalesce{function=deep loop=1,k depth=2 remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=BOTH
// RUN: xdsl-opt %s -p 'coalesce{tag=here indices=count}' | FileCheck %s --check-prefix=TAG
// RUN: xdsl-opt %s -p 'coalesce{loop=k},normalize-loops{loop=i function=deep},for-to-while{loop=k_l,i_trip}' | FileCheck %s --check-prefix=LATER
// RUN: xdsl-opt %s --verify-diagnostics -p 'coalesce{loop=i,z function=other}' | FileCheck %s --check-prefix=NONE

// FUNCTION-NOT:  @deep
// FUNCTION:      @other: scf.for #1 (%i): not merged: loop %j has other attributes than loop %i

// A chosen loop is the outermost of its band. That it holds no loop is said only if it was chosen.
// NAME:          @deep: scf.for #2 (%j): merged 3 loops
// NAME-NEXT:     @other: scf.for #2 (%j): not merged: it holds no loop

// Each chosen loop is transformed once.
// BOTH:          @deep: scf.for #1 (%i): merged 2 loops; stopped there: depth=2
// BOTH-NEXT:     @deep: scf.for #3 (%k): merged 2 loops
// BOTH-NOT:      merged

// The tag is no hint: it neither has to be on both loops, nor bars counters.
// TAG-LABEL:     @other
// TAG:           scf.for %i_j
// TAG:           } {here}

// A later pass chooses new loops by the names that follow from the old.
// LATER-LABEL:   @deep
// LATER:         scf.while (%i_trip
// LATER:           scf.for %j
// LATER:             scf.while (%k_l

// NONE: there is no loop 'z' in @other; there are @other: scf.for #1 (%i), @other: scf.for #2 (%j)

func.func @deep(%n: index, %m: memref<?x?x?x?xindex>) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    scf.for %j = %c1 to %n step %c1 {
      scf.for %k = %c1 to %n step %c1 {
        scf.for %l = %c1 to %n step %c1 {
          memref.store %n, %m[%i, %j, %k, %l] : memref<?x?x?x?xindex>
        }
      }
    }
  }
  func.return
}

func.func @other(%n: index, %m: memref<?x?xindex>) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    scf.for %j = %c1 to %n step %c1 {
      memref.store %n, %m[%i, %j] : memref<?x?xindex>
    }
  } {here}
  func.return
}
