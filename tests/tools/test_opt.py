"""`loopxform-opt` as a command: files as people save them, and errors without tracebacks."""

import os
import random
import re
import signal
import subprocess
import sys
from io import BytesIO, TextIOWrapper
from pathlib import Path

import pytest
from xdsl.dialects.builtin import ModuleOp

from generators.syntax_gaps import GAPS
from harness.ir import ROOT, SEARCH
from loopxform.syntax.limits import MAX_NESTING, MAX_TERMS
from loopxform.tools.check import main as check
from loopxform.tools.errors import run_cleanly
from loopxform.tools.opt import LoopxformOptMain, main

COMMAND = Path(sys.executable).parent / "loopxform-opt"
SCALE = (ROOT / "examples/scale.mlir").read_text()


@pytest.fixture
def opt(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(content, *flags, name="in.mlir"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        status = main([name, *flags])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff" + SCALE, "in.mlir"),
        (SCALE.replace("\n", "\r\n"), "in.mlir"),
        ("// Größe: 4 × 8 ✓\n" + SCALE, "in.mlir"),  # noqa: RUF001
        (SCALE, "in.txt"),
        (SCALE, "no extension"),
    ],
    ids=["bom", "crlf", "non-ascii", "extension", "none"],
)
def test_encodings_and_line_ends_do_not_change_the_result(opt, content, name):
    clean = opt(SCALE, "-p", "coalesce")
    assert clean[0] == 0
    assert opt(content, "-p", "coalesce", name=name) == clean


@pytest.mark.parametrize("content", ["", "\ufeff\r\n// nothing\n", "#map = affine_map<() -> ()>"])
def test_an_empty_file_is_an_empty_module(opt, content):
    assert opt(content) == (0, "builtin.module {\n}\n", "")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("\n%a = arith.addi %b : i32", [], r"^in.mlir:2:20: error: .*'arith.addi'"),
        (
            "affine.for %i = 0 to 4 {\n  affine.for %j = 0 to %i {}\n}",
            [],
            r"^in.mlir:2:3: error: 'affine.for' op: .*not a valid symbol",
        ),
        (
            "// -----\n\naffine.for %i = 0 to 4 { affine.for %j = 0 to %i {} }",
            ["-split-input-file"],
            r"^in.mlir:3:26: ",
        ),
        (
            "func.func @f(%m: memref<4xf32>) { affine.for %i = 0 to 4 { %x = affine.load %m[symbol(%i)] : memref<4xf32> } return }",
            [],
            "'affine.load' op: .*not a valid symbol",
        ),
        ("// -----\n\n%", ["-split-input-file"], r"^in.mlir:3:"),
        ("gpu.frob %a", [], r"^in.mlir:1:1: error: unknown op 'gpu.frob'.*--mlir-print-op-generic"),
        (
            "gpu.frob %a",
            ["-allow-unregistered-dialect"],
            r"unknown op 'gpu.frob'.*--mlir-print-op-generic",
        ),
        ('"my.op"() : () -> ()', [], "unknown op 'my.op'; --allow-unregistered-dialect"),
        ('"test.op' + " x" * 200, [], "^in.mlir:1:1: error: this string is not closed"),
        ("#m = affine_map<(d0, d1) -> (d0 * d1)>", [], "needs a constant or symbolic operand"),
        ("module {} loc(#a)\n#a = loc(#a)", [], "undefined symbol alias '#a'"),
        ("module attributes {a = " + "[" * 5000 + "} {}", [], "nests too deeply"),
        (SCALE.encode("utf-16"), [], "^in.mlir:1: error: this is not UTF-8"),
        (SCALE, ["-p", "coalese"], "unknown pass 'coalese'; did you mean 'coalesce'"),
        (SCALE, ["-p", "coalesce{depth=0}"], "option 'depth' must be"),
        (SCALE, ["-p", "coalesce{"], "Error parsing pass pipeline"),
        (SCALE, ["-o", "missing/out.mlir"], "missing/out.mlir: No such file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_are_short_and_name_the_cause(opt, content, flags, message):
    status, _, error = opt(content, *flags)
    assert status == 1
    assert re.search(message, error), error
    assert len(error) < 600


def test_a_missing_file_is_an_error(tmp_path, capsys):
    assert main([str(tmp_path / "absent.mlir")]) == 1
    assert "absent.mlir: No such file" in capsys.readouterr().err


def test_output_is_written_only_on_success(opt):
    Path("out.mlir").write_text("precious")
    assert opt(SCALE + "// -----\n???", "--split-input-file", "-o", "out.mlir")[0] == 1
    assert Path("out.mlir").read_text() == "precious"
    assert sorted(os.listdir()) == ["in.mlir", "out.mlir"]


BAD_RETURN = "func.func @f() -> i32 { return }"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (SCALE, ["--verify-diagnostics", "-p", "coalesce{loop=zz}"]),
        (SCALE + "// -----\n???", ["--split-input-file", "--parsing-diagnostics"]),
        (SCALE + "// -----\n" + BAD_RETURN, ["--split-input-file", "--verify-diagnostics"]),
        (BAD_RETURN + " // expected-error {{return}}", ["--verify-diagnostics"]),
    ],
    ids=["pass", "parser", "verifier", "expected"],
)
def test_an_excused_error_does_not_replace_the_input(opt, monkeypatch, text, flags):
    Path("link.mlir").symlink_to("in.mlir")
    for output in ("in.mlir", "link.mlir"):
        status, _, error = opt(text, *flags, "-o", output)
        assert (status, Path("in.mlir").read_text()) == (1, text)
        assert "holds the input and is not replaced" in error
    monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(text.encode())))
    assert main([*flags, "-o", "in.mlir"]) == 1
    assert Path("in.mlir").read_text() == text
    assert opt(text, *flags, "-o", "other.mlir")[0] == 0
    assert Path("other.mlir").exists()


@pytest.mark.parametrize(
    ("command", "flags", "failure"), [(main, [], 1), (check, ["-pcse"], 2)], ids=["opt", "check"]
)
@pytest.mark.parametrize(("stream", "name"), [("stdin", "input"), ("stdout", "output")])
def test_a_closed_stream_is_named(capsys, monkeypatch, command, flags, failure, stream, name):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert command(["-", *flags]) == failure
    assert capsys.readouterr().err.endswith(f"error: standard {name} is closed\n")


def test_a_closed_stream_that_is_not_needed_does_no_harm(opt, monkeypatch):
    expected = opt(SCALE, "-p", "coalesce")[1]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        assert opt(SCALE, "-p", "coalesce{remarks=true}")[:2] == (0, expected)
        patch.setattr(sys, "stdout", None)
        assert opt(SCALE, "-p", "coalesce", "-o", "out.mlir")[0] == 0
    assert Path("out.mlir").read_text() == expected


@pytest.mark.parametrize(
    "option",
    [
        "coalesce{depth",
        "optimize-loops{cache",
        "tile{sizes",
        "unroll{factor",
        "unroll{max-trips",
        "unroll-and-jam{factor",
        "unswitch{max-ops",
    ],
)
def test_an_integer_option_may_be_huge(opt, option):
    text = """func.func @f(%n: index, %t: i1, %m: memref<?x?xindex>) {
      affine.for %i = 0 to %n { affine.for %j = 0 to %n {
        scf.if %t { affine.store %n, %m[%j, %i] : memref<?x?xindex> } } }
      return }"""
    assert opt(text, "-p", f"{option}={10**23}}}")[::2] == (0, "")


def test_output_can_overwrite_the_input_through_a_link(opt):
    expected = opt(SCALE, "-p", "coalesce")[1]
    Path("in.mlir").chmod(0o640)
    Path("link.mlir").symlink_to("in.mlir")
    assert opt(SCALE, "-p", "coalesce", "-o", "link.mlir") == (0, "", "")
    assert Path("in.mlir").read_text() == expected
    assert Path("in.mlir").stat().st_mode & 0o777 == 0o640


def test_mlir_spellings_keep_their_order(opt):
    expected = opt(SCALE, "-p", "coalesce,for-to-while")
    assert opt(SCALE, "--affine-loop-coalescing", "-scf-for-to-while") == expected
    assert opt(SCALE, "--affine-loop-coalescing", "-p", "for-to-while") == expected
    assert opt(SCALE, "-p", "coalesce", "--scf-for-to-while") == expected


def test_printing_between_passes_uses_our_printer(opt):
    _, output, _ = opt(GAPS["symbol"], "-p", "coalesce,affine-to-scf", "--print-between-passes")
    assert "(d0)[s0] -> ((d0 + s0))" in output


def test_standard_input_and_a_closed_pipe():
    assert "scf.for" in subprocess.check_output([COMMAND, "-"], input=SCALE, text=True)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COMMAND], input=SCALE, text=True, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == ""


def deep(dialect, loops):
    bounds = "0 to %n" if dialect == "affine" else "%c0 to %n step %c1"
    opening = "".join(
        f'%r{k} = {dialect}.for %i{k} = {bounds} iter_args(%a{k + 1} = %a{k}) -> (index) {{ "test.op"(%i{k}) : (index) -> ()\n'
        for k in range(loops)
    )
    closing = "".join(f"{dialect}.yield %r{k + 1} : index }}\n" for k in reversed(range(loops)))
    return f"""module {{ func.func @f(%n: index, %a0: index) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {opening} %r{loops} = arith.addi %a{loops}, %n : index {closing} func.return }} }}"""


@pytest.mark.parametrize(
    ("dialect", "pipeline"),
    [
        ("scf", "coalesce,normalize-loops,remove-dead-successor-inputs,for-to-while"),
        ("scf", "coalesce{imperfect=true indices=count},scf-to-cf"),
        ("affine", "coalesce{imperfect=true}"),
        ("affine", "affine-to-scf,scf-to-cf"),
    ],
)
def test_passes_work_up_to_the_nesting_limit(opt, dialect, pipeline):
    status, output, error = opt(deep(dialect, MAX_NESTING - 2), "-p", pipeline)
    assert (status, error) == (0, "")
    assert output.count(".for ") <= 1


def test_nesting_past_the_limit_is_refused(opt):
    status, _, error = opt(deep("scf", MAX_NESTING - 1))
    assert status == 1
    assert f"deeper than the limit of {MAX_NESTING} regions" in error


def mutate(text, rng):
    tokens = re.findall(r"%?[\w.]+|\s+|.", re.sub(r"//.*", "", text))
    solid = [position for position, token in enumerate(tokens) if not token.isspace()]
    position = rng.choice(solid)
    alike = [x for x in tokens if x[0] == tokens[position][0]]
    tokens[position] = rng.choice(
        ["", rng.choice(tokens), rng.choice(alike), rng.choice(alike), "0", "-1"]
    )
    return "".join(tokens[: position if rng.random() < 0.05 else None])


@pytest.mark.parametrize("seed", range(4))
def test_mutated_files_give_only_clean_errors(opt, capsys, seed):
    rng = random.Random(seed)
    texts = [
        *GAPS.values(),
        *(file.read_text() for file in sorted((ROOT / "tests/cases").glob("*"))),
    ]
    pipeline = "coalesce{imperfect=true},remove-dead-successor-inputs,normalize-loops,affine-to-scf,scf-to-cf"
    tool = LoopxformOptMain(args=["in.mlir", "-allow-unregistered-dialect", "-p", pipeline])
    statuses = set()
    for _ in range(max(100, SEARCH) if SEARCH else 50):
        text = mutate(rng.choice(texts), rng)
        Path("in.mlir").write_text(text)
        status = run_cleanly("loopxform-opt", lambda: tool.run() or 0, failure=1)
        error = capsys.readouterr().err
        statuses.add(status)
        # Only an error in the input has a location in the file. A crash in a pass has none.
        assert re.match(r"in.mlir(:\d+:\d+)?: error: " if status else "$", error), text
        assert len(error) < 1000
    assert statuses == {0, 1}


def test_several_dash_p_flags_run_in_order(opt):
    together = opt(SCALE, "-p", "coalesce,for-to-while")
    assert opt(SCALE, "-p", "coalesce", "--passes", "for-to-while") == together
    assert opt(SCALE, "-p", "for-to-while", "-p", "coalesce") != together


def test_the_error_for_bytecode_says_how_to_convert_it(opt):
    status, _, error = opt(b"ML\xefR\x0dMLIR22\x00")
    assert status == 1
    assert re.match(r"in.mlir: error: this is MLIR bytecode.*mlir-opt", error)


def test_lines_that_end_in_cr_are_counted_across_chunks(opt):
    text = "// one\rmodule {}\r// -----\r// two\r%x = arith.addi\r"
    assert opt(text, "--split-input-file") == opt(text.replace("\r", "\n"), "--split-input-file")
    assert opt(text + "}", "--split-input-file")[2].startswith("in.mlir:5:")


def test_only_our_verifier_runs(opt, monkeypatch):
    """xDSL's verifier is slow, as it walks the module for the callee of each call."""
    verify, nested = ModuleOp.verify, []

    def record(op, verify_nested_ops=True):
        nested.append(verify_nested_ops)
        verify(op, verify_nested_ops)

    monkeypatch.setattr(ModuleOp, "verify", record)
    assert opt(SCALE, "-p", "coalesce")[0] == 0
    assert not any(nested)


@pytest.mark.parametrize(
    "pipeline", ["affine-to-scf", "coalesce", "normalize-loops", "remove-dead-successor-inputs"]
)
def test_the_longest_expression_is_transformed(opt, pipeline):
    terms = " + ".join(["s0"] * MAX_TERMS)
    text = f"""#long = affine_map<()[s0] -> ({terms})>
    func.func @f(%n: index, %m: memref<?xindex>) {{
      affine.for %i = #long()[%n] to 9 step 2 {{ affine.for %j = 1 to #long()[%n] {{
        affine.store %i, %m[{terms.replace("s0", "%j")}] : memref<?xindex> }} }}
      return
    }}"""
    status, output, error = opt(text, "-p", pipeline)
    assert (status, error) == (0, "")
    assert ".store" in output


@pytest.mark.parametrize("command", ["opt", "check"])
def test_ctrl_c_during_the_imports_is_quiet(command):
    script = f"""if True:
        import signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from loopxform.tools import start
        def interrupt(event, arguments):
            if event == "import" and arguments[0].startswith("xdsl"):
                signal.raise_signal(signal.SIGINT)
        sys.addaudithook(interrupt)
        start.{command}()"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")
