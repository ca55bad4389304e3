// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'hoist-invariants{remarks=true verify-each=true},hoist-invariants{function=vouched_for noalias=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// Another allocation, an argument marked noalias, and another part of the same buffer.
// CHECK-LABEL: @apart
// CHECK:      %a = affine.load
// CHECK-NEXT: %b = affine.load
// CHECK-NEXT: %c = affine.load
// CHECK-NEXT: affine.for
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

// A store goes if nothing else touches its cell earlier, and a load of it then follows.
// CHECK-LABEL: @store
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.load
// CHECK-NEXT: affine.for
func.func @store(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %m[0] : memref<8xf32>
    %y = affine.load %m[0] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @vouched_for
// CHECK-NEXT: affine.load
// REMARK-DAG: @vouched_for: {{.*}} the load from %in must stay in the loop, because the store to %out may write the same element; {{.*}} noalias=true
func.func @vouched_for(%in: memref<8xf32>, %out: memref<8xf32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %in[0] : memref<8xf32>
    affine.store %x, %out[%i] : memref<8xf32>
  }
  return
}

// REMARK-DAG: @through_a_view: {{.*}} the load from %m must stay in the loop, because the store to %upper may write the same element{{$}}
func.func @through_a_view(%m: memref<8xf32>) {
  %upper = memref.subview %m[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  affine.for %i = 0 to 4 {
    %x = affine.load %m[7] : memref<8xf32>
    affine.store %x, %upper[%i] : memref<4xf32, strided<[1], offset: 4>>
  }
  return
}

// With a stride of zero, all subscripts are one cell.
// REMARK-DAG: @broadcast: {{.*}} the load from %m must stay in the loop
func.func @broadcast(%m: memref<8xf32, strided<[0]>>) {
  affine.for %i = 1 to 4 {
    %x = affine.load %m[0] : memref<8xf32, strided<[0]>>
    affine.store %x, %m[%i] : memref<8xf32, strided<[0]>>
  }
  return
}

// A call reaches an allocation only once that has escaped.
// CHECK-LABEL: @calls
// CHECK:      affine.load %kept
// CHECK-NEXT: affine.for
// REMARK-DAG: @calls: {{.*}} the load from %given must stay in the loop, because func.call may write the same element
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

// Behind a barrier, another thread may have written it.
// REMARK-DAG: @threads: {{.*}} the load from %shared must stay in the loop, because test.barrier may write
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

// REMARK-DAG: @shifts: affine.for #1 (%i): not hoisted: affine.for may read what it writes
func.func @shifts(%m: memref<8xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 7 {
      %x = affine.load %m[%j + 1] : memref<8xf32>
      affine.store %x, %m[%j] : memref<8xf32>
    }
  }
  return
}

// The first trip reads what was there before.
// REMARK-DAG: @read_first: {{.*}} the store to %m must stay in the loop, because the load from %m may read the same element
func.func @read_first(%m: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    %y = affine.load %m[%i] : memref<8xf32>
    affine.store %x, %m[0] : memref<8xf32>
  }
  return
}
