"""Fails if the installed package lacks a source file of the checkout named in the argument."""

import sys
from pathlib import Path

import loopxform

installed, checkout = Path(loopxform.__file__).parent, Path(sys.argv[1])
missing = [
    str(file)
    for folder, target in (("loopxform", installed), ("passes", installed / "passes"))
    for file in (checkout / folder).rglob("*")
    if file.suffix in (".py", ".typed")
    and not (target / file.relative_to(checkout / folder)).exists()
]
sys.exit(f"not installed: {missing}" if missing else 0)
