"""Stand-ins for the Python commands, which skip the second that it takes to import xDSL.

This file is a server that imports the commands once. A stand-in sends it its arguments, folder and
standard streams, and a fork of the server runs the command on them. No run sees what another did.
The environment is the server's, so a test that needs another must start the real command.
"""

import gc
import os
import socket
import socketserver
import subprocess
import sys
import traceback
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory

COMMANDS = ("xdsl-opt", "loopxform-opt", "loopxform-check", "filecheck")
DIALECTS = ("affine", "arith", "cf", "func", "math", "memref", "scf", "test", "transform", "vector")
STAND_IN = """#!/bin/sh
exec "{python}" -IS "{folder}/client.py" "$0" "$@"
"""
# Importing `socket` and `os` would take longer than all the rest of the client.
CLIENT = """import _socket as socket, _struct as struct, posix, sys
server = socket.socket(socket.AF_UNIX)
server.connect(__file__.removesuffix("client.py") + "socket")
server.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("3i", 0, 1, 2))])
server.sendall("\\0".join([posix.getcwd(), *sys.argv[1:]]).encode(errors="surrogateescape"))
server.shutdown(socket.SHUT_WR)
status = server.recv(1)
sys.exit(status[0] if status else "the command crashed")
"""


@contextmanager
def stand_ins():
    """Start the server, and yield a folder of stand-ins to put at the front of PATH."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "client.py").write_text(CLIENT)
        for command in COMMANDS:
            (folder / command).write_text(STAND_IN.format(python=sys.executable, folder=folder))
            (folder / command).chmod(0o755)
        start = [sys.executable, "-m", __name__, folder / "socket"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(start, cwd=Path(__file__).parents[1], **pipes) as server:
            try:
                assert server.stdout.readline() == b"ready\n"
                yield folder
            finally:
                server.terminate()


def import_commands():
    from loopxform.passes import UNIVERSE
    from xdsl.universe import Universe

    for load in UNIVERSE.all_passes.values():
        load()
    for name in DIALECTS:
        Universe.get_multiverse().all_dialects[name]()
    import_module("islpy")
    import_module("loopxform.tools.opt")
    import_module("loopxform.tools.check")
    scripts = entry_points(group="console_scripts")
    return {name: scripts[name].load() for name in COMMANDS}


def warm_up():
    """Fill Python's caches, such as those of `isinstance`, so that no fork has to."""
    from harness.ir import ROOT, apply, parse, read, show
    from harness.plugins import search_only_once
    from loopxform.syntax import print_module

    search_only_once()
    examples = ROOT / "examples"
    show(apply(parse((examples / "scale.mlir").read_text()), "coalesce,for-to-while"))
    print_module(apply(read((examples / "matmul.mlir").read_text()), "tile{sizes=4 noalias=true}"))


def status_of(main):
    """Run `main`, and return the exit status that the Python interpreter would give."""
    try:
        status = main()
    except SystemExit as exit:
        status = exit.code
    except Exception:
        status = traceback.format_exc()
    if not isinstance(status, int | None):
        print(status, file=sys.stderr)
        status = 1
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    return status or 0


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    def finish_request(self, request, client_address):
        _, streams, _, _ = socket.recv_fds(request, 1, 3)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        # Reopen the streams, as the old objects remember whether their files could seek.
        sys.stdin, sys.stdout, sys.stderr = open(0), open(1, "w"), open(2, "w", buffering=1)  # noqa: SIM115
        folder, *sys.argv = map(os.fsdecode, request.makefile("rb").read().split(b"\0"))
        os.chdir(folder)
        request.sendall(bytes([status_of(self.commands[Path(sys.argv[0]).name])]))


if __name__ == "__main__":
    gc.disable()
    with Server(sys.argv[1], None) as server:
        server.commands = import_commands()
        warm_up()
        # The real commands cannot import from `tests`, which `python -m` put on the path.
        del sys.path[0]
        gc.collect()
        gc.freeze()
        gc.enable()
        print("ready", flush=True)
        server.serve_forever()
