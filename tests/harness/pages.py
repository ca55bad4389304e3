"""The code blocks of a page of the docs, and the files that they stand for."""

import re
import tomllib

from harness.ir import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def prepare(page, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    for block in blocks(page, "mlir"):
        if name := re.match(r"// (\S+\.mlir)\n", block):
            (folder / name[1]).write_text(block)
    for block in blocks(page, "python"):
        if name := re.match(r"# (\S+\.py)\n", block):
            (folder / name[1]).write_text(block)
    for block in blocks(page, "toml"):
        install_entry_points(tomllib.loads(block)["project"]["entry-points"], folder)


def install_entry_points(groups, folder):
    """Write entry points as installing a package would. The commands must import from `folder`."""
    (package := folder / "example-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: example\nVersion: 1\n")
    lines = [f"[{group}]\n{name} = {x}" for group in groups for name, x in groups[group].items()]
    (package / "entry_points.txt").write_text("\n".join(lines))
