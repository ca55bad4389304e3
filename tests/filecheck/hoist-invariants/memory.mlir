// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'hoist-invariants{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}
// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'hoist-invariants{noalias=true}' | FileCheck %s --check-prefix=NOALIAS

// A store does not block loads from an allocation, a noalias argument or a disjoint range.
// CHECK-LABEL: @apart(
// CHECK-NEXT:  %local = memref.alloc()
// CHECK-NEXT:  %upper = memref.subview %out[4] [4] [1]
// CHECK-NEXT:  %a = affine.load %local[0]
// CHECK-NEXT:  %b = affine.load %in[0]
// CHECK-NEXT:  %c = affine.load %out[3]
// CHECK-NEXT:  affine.for %i = 0 to 4 {
// CHECK-NEXT:    affine.store %a, %upper[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @apart(%out: memref<8xf32>, %in: memref<8xf32> {llvm.noalias}) {
  %local = memref.alloc() : memref<8xf32>
  %upper = memref.subview %out[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  affine.for %i = 0 to 4 {
    %a = affine.load %local[0] : memref<8xf32>
    %b = affine.load %in[0] : memref<8xf32>
    %c = affine.load %out[3] : memref<8xf32>
    affine.store %a, %upper[%i] : memref<4xf32, strided<[1], offset: 4>>
  }
  return
}

// -----

// A store moves if no earlier op accesses its element, and a later load of it then moves too.
// CHECK-LABEL: @store(
// CHECK-NEXT:  affine.store %x, %m[0]
// CHECK-NEXT:  %y = affine.load %m[0]
// CHECK-NEXT:  affine.for %i = 0 to 4 {
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @store(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %m[0] : memref<8xf32>
    %y = affine.load %m[0] : memref<8xf32>
  }
  return
}

// -----

// A load stays while two arguments may overlap, and moves with noalias=true.
// REMARK-DAG: @two_arguments: {{.*}} the load from %in must stay in the loop, because the store to %out may write the same element; {{.*}} noalias=true
// NOALIAS-LABEL: @two_arguments(
// NOALIAS-NEXT:  %x = affine.load %in[0]
// NOALIAS-NEXT:  affine.for %i = 0 to 4 {
// NOALIAS-NEXT:    affine.store %x, %out[%i]
// CHECK-LABEL: @two_arguments(
// CHECK-NEXT:  affine.for %i = 0 to 4 {
// CHECK-NEXT:    %x = affine.load %in[0]
// CHECK-NEXT:    affine.store %x, %out[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @two_arguments(%in: memref<8xf32>, %out: memref<8xf32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %in[0] : memref<8xf32>
    affine.store %x, %out[%i] : memref<8xf32>
  }
  return
}

// -----

// A store through a subview may write the element that is loaded from its source.
// REMARK-DAG: @through_a_view: {{.*}} the load from %m must stay in the loop, because the store to %upper may write the same element{{$}}
// CHECK-LABEL: @through_a_view(
// CHECK-NEXT:  %upper = memref.subview %m[4] [4] [1]
// CHECK-NEXT:  affine.for %i = 0 to 4 {
// CHECK-NEXT:    %x = affine.load %m[7]
// CHECK-NEXT:    affine.store %x, %upper[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @through_a_view(%m: memref<8xf32>) {
  %upper = memref.subview %m[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  affine.for %i = 0 to 4 {
    %x = affine.load %m[7] : memref<8xf32>
    affine.store %x, %upper[%i] : memref<4xf32, strided<[1], offset: 4>>
  }
  return
}

// -----

// With a stride of zero, all subscripts refer to the same element.
// REMARK-DAG: @broadcast: {{.*}} the load from %m must stay in the loop
// CHECK-LABEL: @broadcast(
// CHECK-NEXT:  affine.for %i = 1 to 4 {
// CHECK-NEXT:    %x = affine.load %m[0]
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @broadcast(%m: memref<8xf32, strided<[0]>>) {
  affine.for %i = 1 to 4 {
    %x = affine.load %m[0] : memref<8xf32, strided<[0]>>
    affine.store %x, %m[%i] : memref<8xf32, strided<[0]>>
  }
  return
}

// -----

// A call can write an allocation only if that has escaped, so only the load from %kept moves.
// REMARK-DAG: @calls: {{.*}} the load from %given must stay in the loop, because func.call may write the same element
// CHECK-LABEL: @calls(
// CHECK-NEXT:  %kept = memref.alloc()
// CHECK-NEXT:  %given = memref.alloc()
// CHECK-NEXT:  "test.keep"(%given)
// CHECK-NEXT:  %x = affine.load %kept[0]
// CHECK-NEXT:  affine.for %i = 0 to 4 {
// CHECK-NEXT:    %y = affine.load %given[0]
// CHECK-NEXT:    func.call @calls()
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @calls() {
  %kept = memref.alloc() : memref<8xf32>
  %given = memref.alloc() : memref<8xf32>
  "test.keep"(%given) : (memref<8xf32>) -> ()
  affine.for %i = 0 to 4 {
    %x = affine.load %kept[0] : memref<8xf32>
    %y = affine.load %given[0] : memref<8xf32>
    func.call @calls() : () -> ()
  }
  return
}

// -----

// After a barrier, another thread may have written the allocation.
// REMARK-DAG: @threads: {{.*}} the load from %shared must stay in the loop, because test.barrier may write
// CHECK-LABEL: @threads(
// CHECK-NEXT:  %shared = memref.alloc()
// CHECK-NEXT:  "test.in_each_thread"() ({
// CHECK-NEXT:    affine.for %i = 0 to 4 {
// CHECK-NEXT:      %x = affine.load %shared[0]
// CHECK-NEXT:      "test.barrier"()
// CHECK-NEXT:    }
// CHECK-NEXT:    "test.end"()
// CHECK-NEXT:  })
// CHECK-NEXT:  return
func.func @threads() {
  %shared = memref.alloc() : memref<8xf32>
  "test.in_each_thread"() ({
    affine.for %i = 0 to 4 {
      %x = affine.load %shared[0] : memref<8xf32>
      "test.barrier"() : () -> ()
    }
    "test.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

// An inner loop that reads what it writes has a different effect each time that it runs.
// REMARK-DAG: @shifts: affine.for #1 (%i): not hoisted: affine.for may read what it writes
// CHECK-LABEL: @shifts(
// CHECK-NEXT:  affine.for %i = 0 to 4 {
// CHECK-NEXT:    affine.for %j = 0 to 7 {
// CHECK-NEXT:      %x = affine.load %m[%j + 1]
// CHECK-NEXT:      affine.store %x, %m[%j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @shifts(%m: memref<8xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 7 {
      %x = affine.load %m[%j + 1] : memref<8xf32>
      affine.store %x, %m[%j] : memref<8xf32>
    }
  }
  return
}

// -----

// A store stays if the first iteration may read the element's old value before it.
// REMARK-DAG: @read_first: {{.*}} the store to %m must stay in the loop, because the load from %m may read the same element
// CHECK-LABEL: @read_first(
// CHECK-NEXT:  affine.for %i = 0 to 4 {
// CHECK-NEXT:    %y = affine.load %m[%i]
// CHECK-NEXT:    affine.store %x, %m[0]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @read_first(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    %y = affine.load %m[%i] : memref<8xf32>
    affine.store %x, %m[0] : memref<8xf32>
  }
  return
}

// -----

// The bounds show that %k < %i <= %j, so the store misses %m[%k]. It may reach %m[%k + 1].
// CHECK-LABEL: @chain_of_bounds(
// CHECK:       affine.load %m[%k]
// CHECK:       affine.for %j =
// CHECK-NEXT:    affine.load %m[%k + 1]
func.func @chain_of_bounds(%m: memref<64xf32>) {
  affine.for %i = 0 to 64 {
    affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %j = affine_map<(i) -> (i)>(%i) to 64 {
        %x = affine.load %m[%k] : memref<64xf32>
        %y = affine.load %m[%k + 1] : memref<64xf32>
        %z = arith.addf %x, %y : f32
        affine.store %z, %m[%j] : memref<64xf32>
      }
    }
  }
  return
}
