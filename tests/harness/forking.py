"""Runs MLIR's and LLVM's tools without loading their libraries each time.

On a small program, loading takes most of the time. So each tool is started once, with `forking.c`
preloaded, and each run is a fork that calls the tool's own `main`. No run sees what another did.
"""

import math
import os
import platform
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Lock
from unittest.mock import patch

from loopxform import native
from loopxform.native import libraries, programs


class LoadedTool:
    def __init__(self, tool, preloaded, cleanup):
        self.tool, self.lock = tool, Lock()
        self.streams = [cleanup.enter_context(TemporaryFile(buffering=0)) for _ in range(3)]  # noqa: SIM115
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            server = subprocess.Popen(
                [tool, str(theirs.fileno())],
                **dict(zip(("stdin", "stdout", "stderr"), self.streams, strict=True)),
                env={**os.environ, "LD_PRELOAD": str(preloaded)},
                pass_fds=[theirs.fileno()],
            )
        cleanup.enter_context(server)
        # The server ends when the channel closes.
        cleanup.enter_context(self.channel)

    def run(self, flags, input, timeout):
        """Return the exit status, the output and the error output."""
        header = [str(math.ceil(1000 * (timeout or 0))), os.getcwd(), str(1 + len(flags))]
        words = [*header, self.tool, *flags, *map("=".join, os.environ.items())]
        with self.lock:
            for stream, text in zip(self.streams, (input, "", ""), strict=True):
                stream.truncate(0)
                stream.seek(0)
                os.pwrite(stream.fileno(), text.encode(), 0)
            self.channel.send(b"".join(os.fsencode(word) + b"\0" for word in words))
            answer = self.channel.recv(4)
            assert answer, f"the server of {self.tool} has ended"
            status = os.waitstatus_to_exitcode(int.from_bytes(answer, sys.byteorder))
            for stream in self.streams:
                stream.seek(0)
            return status, *(stream.readall().decode() for stream in self.streams[1:])


@contextmanager
def forked_tools():
    """Yield a stand-in for `run_tool`, which `loopxform.native` also uses until the block ends."""
    with ExitStack() as cleanup:

        @cache
        def preloaded():
            if platform.libc_ver()[0] != "glibc":
                return None
            library = Path(cleanup.enter_context(TemporaryDirectory()), "forking.so")
            source = Path(__file__).with_suffix(".c")
            try:
                native.run_cc("-shared", "-fPIC", str(source), "-ldl", "-o", str(library))
            except native.ToolMissing:
                return None
            return library

        loaded = cache(lambda tool: LoadedTool(tool, preloaded(), cleanup))

        def run_tool(tool, *flags, input="", timeout=None):
            if not preloaded():
                return native.run_tool(tool, *flags, input=input, timeout=timeout)
            status, output, errors = loaded(tool).run(flags, input, timeout)
            if status == -signal.SIGALRM:
                raise subprocess.TimeoutExpired([tool, *flags], timeout)
            if status:
                raise native.ToolFailed(f"{tool.name} exited with {status}: {errors}")
            return output

        for module in (libraries, programs):
            cleanup.enter_context(patch.object(module, "run_tool", run_tool))
        yield run_tool
