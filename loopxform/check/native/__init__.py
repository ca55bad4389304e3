"""The native mode, which compiles both versions with MLIR and LLVM and runs them as processes.

It shares the search for inputs and the report with the interpreter, and replaces the rest:

- `building.py` turns a module into an executable, whose `main` is in `runtime.c`. It takes the code
  from `extraction.py` and `memory_spaces.py`, and connects it to the run time through `stubs.py`.
- `preconditions.py` and `checks.py` add checks for undefined behaviour. The text of the checks is
  in `conditions.py` and `arithmetic.py`.
- `elements.py`, `arena.py` and `memory.py` lay out the memory of a run, and `program.py` starts it.
- `trace.py`, `differences.py` and `trial.py` compare two runs, with the help of `buffers.c`.
- `arguments.py`, `large_sizes.py` and `comparison.py` decide which runs to make.
"""
