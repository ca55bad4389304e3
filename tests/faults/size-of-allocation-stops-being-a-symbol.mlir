// The result of an scf.while is not a valid affine symbol, so neither is the size of the
// allocation.
// PIPELINE: for-to-while
func.func @f(%n: index, %x: f32) { %c0 = arith.constant 0 : index
 %c1 = arith.constant 1 : index
 affine.for %k = 0 to 4 {
 %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0) -> index { %b = arith.addi %a, %c1 : index
    scf.yield %b : index }
 %m = memref.alloc(%r) : memref<?xf32>
 %d = memref.dim %m, %c0 : memref<?xf32>
 affine.for %j = 0 to %d { affine.store %x, %m[%j] : memref<?xf32> } }
 return }
