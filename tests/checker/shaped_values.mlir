// Each op prints or leaves in memory what it computed, for test_check_shaped_values.py.
memref.global "private" @grid : memref<3x4xi64> = dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]>

func.func @show(%t: tensor<?x?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %t, %c0 : tensor<?x?xi64>
  %n = tensor.dim %t, %c1 : tensor<?x?xi64>
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %x = tensor.extract %t[%i, %j] : tensor<?x?xi64>
      func.call @printI64(%x) : (i64) -> ()
      func.call @printNewline() : () -> ()
    }
  }
  return
}

func.func @lanes(%v: vector<6xi64>) {
  affine.for %i = 0 to 6 {
    %x = vector.extract %v[%i] : i64 from vector<6xi64>
    func.call @printI64(%x) : (i64) -> ()
    func.call @printNewline() : () -> ()
  }
  return
}

func.func @vectors(%c0: index, %c1: index, %c2: index) {
  %m = memref.get_global @grid : memref<3x4xi64>
  %pad = arith.constant -1 : i64
  %other = arith.constant dense<[20, 21, 22, 23, 24, 25]> : vector<6xi64>
  %some = arith.constant dense<[false, true, false, true, false, false]> : vector<6xi1>
  %box = vector.create_mask %c2, %c1 : vector<3x2xi1>
  %three = "vector.constant_mask"() <{mask_dim_sizes = array<i64: 3>}> : () -> vector<6xi1>

  %past = vector.transfer_read %m[%c1, %c2], %pad : memref<3x4xi64>, vector<6xi64>
  func.call @lanes(%past) : (vector<6xi64>) -> ()
  %turned = vector.transfer_read %m[%c0, %c1], %pad, %box {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<3x4xi64>, vector<2x3xi64>
  %flat = "vector.shape_cast"(%turned) : (vector<2x3xi64>) -> vector<6xi64>
  func.call @lanes(%flat) : (vector<6xi64>) -> ()
  %wide = vector.transfer_read %m[%c1, %c1], %pad {in_bounds = [false, true], permutation_map = affine_map<(d0, d1) -> (d0, 0)>} : memref<3x4xi64>, vector<3x2xi64>
  %rows = "vector.shape_cast"(%wide) : (vector<3x2xi64>) -> vector<6xi64>
  func.call @lanes(%rows) : (vector<6xi64>) -> ()
  %inside = "vector.mask"(%three) ({
    %x = vector.transfer_read %m[%c2, %c0], %pad : memref<3x4xi64>, vector<6xi64>
    "vector.yield"(%x) : (vector<6xi64>) -> ()
  }) : (vector<6xi1>) -> vector<6xi64>
  func.call @lanes(%inside) : (vector<6xi64>) -> ()
  %sum = "vector.mask"(%some) ({
    %x = vector.reduction <add>, %other : vector<6xi64> into i64
    "vector.yield"(%x) : (i64) -> ()
  }) : (vector<6xi1>) -> i64
  memref.store %sum, %m[%c0, %c0] : memref<3x4xi64>
  %loaded = "vector.maskedload"(%m, %c1, %c0, %some, %other) : (memref<3x4xi64>, index, index, vector<6xi1>, vector<6xi64>) -> vector<6xi64>
  func.call @lanes(%loaded) : (vector<6xi64>) -> ()
  %expanded = "vector.expandload"(%m, %c1, %c2, %some, %other) : (memref<3x4xi64>, index, index, vector<6xi1>, vector<6xi64>) -> vector<6xi64>
  func.call @lanes(%expanded) : (vector<6xi64>) -> ()
  %step = "vector.step"() : () -> vector<6xindex>
  %counted = arith.index_cast %step : vector<6xindex> to vector<6xi64>

  vector.transfer_write %counted, %m[%c1, %c2] {permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<6xi64>, memref<3x4xi64>
  vector.transfer_write %wide, %m[%c1, %c0], %box : vector<3x2xi64>, memref<3x4xi64>
  "vector.maskedstore"(%m, %c2, %c0, %some, %other) : (memref<3x4xi64>, index, index, vector<6xi1>, vector<6xi64>) -> ()
  "vector.compressstore"(%m, %c0, %c1, %some, %other) : (memref<3x4xi64>, index, index, vector<6xi1>, vector<6xi64>) -> ()
  %corner = memref.subview %m[0, 3] [2, 1] [1, 1] : memref<3x4xi64> to memref<2xi64, strided<[4], offset: 3>>
  linalg.fill ins(%pad : i64) outs(%corner : memref<2xi64, strided<[4], offset: 3>>)
  affine.for %i = 0 to 3 {
    %row = vector.transfer_read %m[%i, %c0], %pad : memref<3x4xi64>, vector<6xi64>
    func.call @lanes(%row) : (vector<6xi64>) -> ()
  }
  return
}

func.func @tensors(%c0: index, %c1: index, %c2: index) {
  %seven = arith.constant 7 : i64
  %nine = arith.constant 9 : i64
  %t = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : tensor<3x4xi64>
  %empty = tensor.empty() : tensor<3x4xi64>
  %filled = linalg.fill ins(%seven : i64) outs(%empty : tensor<3x4xi64>) -> tensor<3x4xi64>
  %spread = scf.forall (%i) in (3) shared_outs(%o = %filled) -> tensor<3x4xi64> {
    %row = tensor.extract_slice %t[%i, 1] [1, 2] [1, 2] : tensor<3x4xi64> to tensor<2xi64>
    %square = arith.muli %row, %row : tensor<2xi64>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %square into %o[%i, 0] [1, 2] [1, 3] : tensor<2xi64> into tensor<3x4xi64>
    }
  }
  %pair = tensor.from_elements %seven, %nine : tensor<2xi64>
  %column = tensor.insert_slice %pair into %spread[1, %c1] [2, 1] [1, 1] : tensor<2xi64> into tensor<3x4xi64>
  %marked = tensor.insert %nine into %column[%c0, %c2] : tensor<3x4xi64>
  %v = vector.transfer_read %t[%c2, %c1], %nine : tensor<3x4xi64>, vector<2xi64>
  %written = vector.transfer_write %v, %marked[%c2, %c2] : vector<2xi64>, tensor<3x4xi64>
  %line = tensor.collapse_shape %written [[0, 1]] : tensor<3x4xi64> into tensor<12xi64>
  %tall = tensor.expand_shape %line [[0, 1]] output_shape [4, 3] : tensor<12xi64> into tensor<4x3xi64>
  %start = tensor.splat %nine : tensor<3x3xi64>
  %product = linalg.matmul ins(%t, %tall : tensor<3x4xi64>, tensor<4x3xi64>) outs(%start : tensor<3x3xi64>) -> tensor<3x3xi64>
  %shifted = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0 floordiv 2)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%marked : tensor<3x4xi64>) outs(%product : tensor<3x3xi64>) {
  ^bb0(%x: i64, %y: i64):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i64
    %p = arith.muli %x, %k : i64
    %s = arith.addi %p, %y : i64
    linalg.yield %s : i64
  } -> tensor<3x3xi64>
  %a = tensor.cast %shifted : tensor<3x3xi64> to tensor<?x?xi64>
  func.call @show(%a) : (tensor<?x?xi64>) -> ()
  // No later op has changed this one.
  %b = tensor.extract_slice %spread[1, 0] [%c2, %c2] [1, 1] : tensor<3x4xi64> to tensor<?x?xi64>
  func.call @show(%b) : (tensor<?x?xi64>) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  func.call @vectors(%c0, %c1, %c2) : (index, index, index) -> ()
  func.call @tensors(%c0, %c1, %c2) : (index, index, index) -> ()
  return
}
