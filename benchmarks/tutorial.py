"""The speed of each version of the kernel in `docs/tutorial.md`, against the untouched one."""

import re
import shlex
import tempfile
from pathlib import Path

from common import print_table
from compiled import Buffer, Call, compile_kernel
from loopxform.tools.opt import main as loopxform_opt
from optimized import speeds

ROOT, EXTENTS = Path(__file__).resolve().parents[1], (500, 1500)


def main() -> None:
    page = (ROOT / "docs/tutorial.md").read_text()
    commands = re.findall(r"^\$ loopxform-opt (\S+) (.*) -o (\w+\.mlir)", page, re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        files = {"examples/matmul.mlir": ROOT / "examples/matmul.mlir"}
        for source, flags, name in commands:
            files[name] = Path(folder) / name
            loopxform_opt([str(files[source]), *shlex.split(flags), "-o", str(files[name])])
        libraries = [
            compile_kernel(file.read_text().replace("@matmul", "@kernel"), Path(folder) / f"{k}.so")
            for k, file in enumerate(files.values())
        ]
        columns = [
            speeds(Call([*(Buffer("f64", (n, n), k) for k in range(3)), ("index", n)]), libraries)[
                1
            ]
            for n in EXTENTS
        ]
    header = ("file", *(f"speed at {n:,} x {n:,}" for n in EXTENTS))
    print_table(header, zip(list(files)[1:], *columns, strict=True))


if __name__ == "__main__":
    main()
