"""The entry point of `reservoir-book`: how errors and interruptions end it.

It imports next to nothing, because a Ctrl-C before `main` starts would print a traceback.
"""

import atexit
import gc
import io
import signal
import sys
from collections.abc import Sequence

from . import FAILED, INTERRUPTED, OBJECTS_BETWEEN_COLLECTIONS, REFUSED, BookError, ChecksFailed

_AFTER_INTERRUPTION = "What was finished is kept, and the same command resumes a sweep."


def main(arguments: Sequence[str] | None = None) -> int:
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    # Being told to stop cleans up just as Ctrl-C does. A signal that the caller ignores stays ignored.
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
    previous = [signal.signal(number, interrupt) for number in numbers]
    try:
        return _dispatch(arguments)
    except BaseException as error:
        if received:  # An import that is interrupted may raise any error.
            print(f"reservoir-book: interrupted. {_AFTER_INTERRUPTION}", file=sys.stderr)
            return INTERRUPTED
        if not isinstance(error, BookError | OSError):
            raise
        print(f"reservoir-book: {error}", file=sys.stderr)
        return FAILED if isinstance(error, ChecksFailed) else REFUSED
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)


def _dispatch(arguments: Sequence[str] | None) -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Nor is there any need to look for cycles when the process ends.
    from . import commands, grammar

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = grammar.parser().parse_args(arguments)
    return int(getattr(commands, options.command)(options))
