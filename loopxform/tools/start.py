"""The entry points of the commands. They also handle a Ctrl-C during the slow import of xDSL."""

import gc
import signal
from importlib import import_module


def _run(command: str) -> int:
    on_interrupt = signal.getsignal(signal.SIGINT)
    # While there is nothing to clean up, the signal may end the process. If it was ignored, it
    # stays ignored.
    quiet = signal.SIG_DFL if on_interrupt is signal.default_int_handler else on_interrupt
    signal.signal(signal.SIGINT, quiet)
    # The objects that the imports create live until the process ends, and scanning them for garbage
    # would take a quarter of a short run.
    gc.disable()
    main = import_module(f".{command}", __package__).main
    gc.freeze()
    gc.enable()
    try:
        signal.signal(signal.SIGINT, on_interrupt)
        return main()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGINT, quiet)


def opt() -> int:
    return _run("opt")


def check() -> int:
    return _run("check")
