// A select that folds to a bit mask is not a condition, so the ops on the mask must stay.
// EXPECT: 92
func.func private @printI64(i64)
func.func private @printNewline()

func.func @kernel(%bits: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  %six = arith.constant 6 : i64
  %out = scf.for %i = %zero to %four step %one iter_args(%sum = %zero) -> (i64) : i64 {
    %is_first = arith.cmpi eq, %i, %zero : i64
    %mask = arith.select %is_first, %six, %four : i64
    %and = arith.andi %mask, %bits : i64
    %or = arith.ori %bits, %mask : i64
    %xor = arith.xori %mask, %one : i64
    %a = arith.addi %sum, %and : i64
    %b = arith.addi %a, %or : i64
    %c = arith.addi %b, %xor : i64
    scf.yield %c : i64
  }
  func.return %out : i64
}

func.func @main() {
  %bits = arith.constant 13 : i64
  %result = func.call @kernel(%bits) : (i64) -> i64
  func.call @printI64(%result) : (i64) -> ()
  func.call @printNewline() : () -> ()
  func.return
}
