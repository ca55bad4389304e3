"""Generators of MLIR programs, for the tests and the benchmarks."""

PRINTERS = "func.func private @printI64(i64)\nfunc.func private @printNewline()\n"
