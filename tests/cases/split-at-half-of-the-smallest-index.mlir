// MLIR lowers `%k ceildiv 2` to a large positive number when %k is the smallest index.
// EXPECT: 0
func.func private @printI64(i64)
func.func private @printNewline()

func.func @kernel(%k: index {llvm.noundef}) -> i64 {
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : index
  %out = affine.for %i = 0 to 10 iter_args(%count = %zero) -> (i64) {
    %double = arith.muli %i, %two : index
    %is_below = arith.cmpi slt, %double, %k : index
    %bit = arith.extui %is_below : i1 to i64
    %new = arith.addi %count, %bit : i64
    affine.yield %new : i64
  }
  func.return %out : i64
}

func.func @main() {
  %k = arith.constant -9223372036854775808 : index
  %result = func.call @kernel(%k) : (index) -> i64
  func.call @printI64(%result) : (i64) -> ()
  func.call @printNewline() : () -> ()
  func.return
}
