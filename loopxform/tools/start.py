"""Where the commands start. Importing xDSL takes long enough for a Ctrl-C to land in it."""

import gc
import signal
from importlib import import_module


def _run(command: str) -> int:
    on_interrupt = signal.getsignal(signal.SIGINT)
    # While there is nothing to clean up, the signal may end the process. An ignored one stays so.
    quiet = signal.SIG_DFL if on_interrupt is signal.default_int_handler else on_interrupt
    signal.signal(signal.SIGINT, quiet)
    # What the imports make lives to the end. Searching it for garbage is a quarter of a short run.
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
