// Heat diffusion on a plate of 4,000 x 4,000 cells.
!field = !stencil.field<[-1,4002]x[-1,4002]xf32>

func.func @heat(%u: !field, %v: !field, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last, %spare = scf.for %t = %c0 to %steps step %c1
      iter_args(%old = %u, %new = %v) -> (!field, !field) {
    %before = stencil.load %old : !field -> !stencil.temp<?x?xf32>
    %after = stencil.apply(%x = %before : !stencil.temp<?x?xf32>) -> (!stencil.temp<?x?xf32>) {
      %north = stencil.access %x[-1, 0] : !stencil.temp<?x?xf32>
      %south = stencil.access %x[1, 0] : !stencil.temp<?x?xf32>
      %west = stencil.access %x[0, -1] : !stencil.temp<?x?xf32>
      %east = stencil.access %x[0, 1] : !stencil.temp<?x?xf32>
      %vertical = arith.addf %north, %south : f32
      %horizontal = arith.addf %west, %east : f32
      %sum = arith.addf %vertical, %horizontal : f32
      %quarter = arith.constant 0.25 : f32
      %mean = arith.mulf %sum, %quarter : f32
      stencil.return %mean : f32
    }
    stencil.store %after to %new(<[0, 0], [4000, 4000]>) : !stencil.temp<?x?xf32> to !field
    scf.yield %new, %old : !field, !field
  }
  func.return
}

// Starts from a pattern of numbers, runs 21 time steps, and prints a checksum of all bits.
!grid = memref<4003x4003xf32>
func.func private @printI64(i64)
func.func @main() {
  %a = memref.alloc() : !grid
  %b = memref.alloc() : !grid
  affine.for %row = 0 to 4003 {
    affine.for %column = 0 to 4003 {
      %product = arith.muli %row, %column : index
      %byte = arith.index_cast %product : index to i8
      %value = arith.sitofp %byte : i8 to f32
      affine.store %value, %a[%row, %column] : !grid
      affine.store %value, %b[%row, %column] : !grid
    }
  }
  %u = stencil.external_load %a : !grid -> !field
  %v = stencil.external_load %b : !grid -> !field
  %steps = arith.constant 21 : index
  func.call @heat(%u, %v, %steps) : (!field, !field, index) -> ()
  %prime = arith.constant 1000003 : i64
  %checksum = affine.for %k = 0 to 16024009 iter_args(%hash = %prime) -> (i64) {
    %value = affine.load %b[%k floordiv 4003, %k mod 4003] : !grid
    %bits = arith.bitcast %value : f32 to i32
    %wide = arith.extui %bits : i32 to i64
    %scaled = arith.muli %hash, %prime : i64
    %next = arith.addi %scaled, %wide : i64
    affine.yield %next : i64
  }
  func.call @printI64(%checksum) : (i64) -> ()
  func.return
}
