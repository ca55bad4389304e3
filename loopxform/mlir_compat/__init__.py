"""Emulates `mlir-opt`: its pass names, options, pipeline syntax and expected diagnostics."""
