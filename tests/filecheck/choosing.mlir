// RUN: xdsl-opt %s -p 'coalesce{function=other remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=FUNCTION
// RUN: xdsl-opt %s -p 'coalesce{loop=j remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=NAME
// RUN: xdsl-opt %s -p 'coalesce{function=deep loop=1,k depth=2 remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=BOTH
// RUN: xdsl-opt %s -p 'coalesce{tag=here indices=count}' | FileCheck %s --check-prefix=TAG
// RUN: xdsl-opt %s -p 'coalesce{loop=k},normalize-loops{loop=i function=deep},for-to-while{loop=k_l,i_trip}' | FileCheck %s --check-prefix=LATER
// RUN: xdsl-opt %s --verify-diagnostics -p 'coalesce{loop=i,z function=other}' | FileCheck %s --check-prefix=NONE

// The options `function`, `loop` and `tag` choose the loops that a pass works on. They name loops
// across the whole module, so this file is not split.

// `function` leaves the other functions alone.
// FUNCTION-NOT:  @deep
// FUNCTION:      @other: scf.for #1 (%i): not merged: loop %j and loop %i have different attributes

// Merging starts at the chosen loop. An innermost loop gets a remark only if it was chosen.
// NAME:          @deep: scf.for #2 (%j): merged 3 loops
// NAME-NEXT:     @other: scf.for #2 (%j): not merged: it holds no loop

// A loop can be chosen by its number or by its name. Each chosen loop is transformed once.
// BOTH:          @deep: scf.for #1 (%i): merged 2 loops; stopped there: depth=2
// BOTH-NEXT:     @deep: scf.for #3 (%k): merged 2 loops
// BOTH-NOT:      merged

// The tag is ignored when attributes are compared, does not prevent indices=count, and is kept.
// TAG-LABEL:     @other
// TAG:           scf.for %i_j
// TAG:           } {here}

// The names of new loops are derived from the old names, so a later pass can choose them.
// LATER-LABEL:   @deep
// LATER:         scf.while (%i_trip
// LATER:           scf.for %j
// LATER:             scf.while (%k_l

// A name that matches no loop is an error, which lists the loops that there are.
// NONE: there is no loop 'z' in @other; the loops are @other: scf.for #1 (%i), @other: scf.for #2 (%j)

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
