"""Tests our output in xDSL's own tools, and that installing loopxform does not slow them."""

import subprocess
import sys
from pathlib import Path

from harness.ir import apply, parse, show, transform
from harness.pages import install_entry_points

NEST = """
func.func @main() -> index {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %r = scf.for %i = %c3 to %c8 step %c1 iter_args(%a = %c1) -> (index) {
    %s = scf.for %j = %c1 to %c8 step %c3 iter_args(%b = %a) -> (index) {
      %p = arith.muli %i, %j : index
      %n = arith.addi %b, %p : index
      scf.yield %n : index
    }
    scf.yield %s : index
  } loc("nest.mlir":6:3)
  func.return %r : index
}
"""


def test_xdsl_run_interprets_the_output(tmp_path):
    file = tmp_path / "nest.mlir"
    file.write_text(transform(NEST, "coalesce,for-to-while"))
    command = [Path(sys.executable).parent / "xdsl-run", "--verbose", file]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    total = 1 + sum(i * j for i in range(3, 8) for j in range(1, 8, 3))
    assert output.split()[:2] == ["result:", str(total)]


def test_locations_survive():
    lines = show(apply(parse(NEST), "coalesce,for-to-while"), print_debuginfo=True).splitlines()
    assert all(
        'loc("nest.mlir":6:3)' in line for line in lines if "divsi" in line or "cmpi" in line
    )
    assert any("divsi" in line for line in lines)


def test_the_entry_point_imports_no_dialect():
    code = "import sys, loopxform.passes; print('xdsl.dialects.scf' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_repeated_names_are_printed_distinctly():
    text = "func.func @f(%a: index, %i_1_2: index) { scf.for %i = %a to %i_1_2 step %a {} func.return }"
    parse(transform(text, "for-to-while")).verify()


def test_a_users_pass_keeps_its_name_when_we_have_a_pass_of_that_name(tmp_path):
    (tmp_path / "theirs.py").write_text(
        "from xdsl.transforms.dead_code_elimination import DeadCodeElimination\n"
        "from xdsl.universe import Universe\n"
        "UNIVERSE = Universe(all_passes={'privatize': lambda: DeadCodeElimination})\n"
    )
    install_entry_points({"xdsl.universe": {"theirs": "theirs:UNIVERSE"}}, tmp_path)
    code = (
        "from xdsl.universe import Universe\n"
        "passes = Universe.get_multiverse().all_passes\n"
        "print(passes['privatize']().name, passes['coalesce']().name)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert output.split() == ["dce", "coalesce"]
