"""The native mode, which compiles both versions with MLIR and LLVM and runs them as processes.

It shares the search for inputs and the report with the interpreter, and replaces the rest:

- `building.py` turns a module into an executable, whose `main` is in `runtime.c`. It takes the code
  from `extraction.py`, adds `preconditions.py` and `checks.py`, whose text is in `conditions.py`,
  and connects it to the run time through `stubs.py`.
- `elements.py`, `arena.py` and `memory.py` lay out the memory of a run, and `program.py` starts it.
- `trace.py`, `differences.py` and `trial.py` compare two runs, with the help of `buffers.c`.
- `arguments.py`, `large_sizes.py` and `comparison.py` decide which runs to make.
"""
