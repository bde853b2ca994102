"""The command line: its grammar, and how errors and interruptions end it."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from . import BookError, ChecksFailed, citation, commands

_INTERRUPTED = 130


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="reservoir-book", description=f"Build, rerun, verify and cite '{citation.TITLE}'."
    )
    root.add_argument("--version", action="version", version=f"%(prog)s {citation.version()} ({citation.commit()})")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(command=getattr(commands, name))
        return subparser

    build = command("build", "execute the pages whose code has changed, and write _build/html")
    build.add_argument("--fresh", action="store_true", help="execute every page")
    build.add_argument("--pdf", action="store_true", help="also write _build/book.pdf; needs Chromium")

    run = command("run", "execute one chapter with your own parameters, and print its verdicts")
    run.add_argument("chapter", help="a section such as 5, or one page such as 05-reservoir")
    run.add_argument(
        "-p", "--parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"),
        help="set a parameter, such as -p seed 3 or -p sizes '[64, 256]'",
    )  # fmt: skip
    run.add_argument("-f", "--file", type=Path, help="read parameters from a YAML file; -p overrides it")
    run.add_argument("--list", action="store_true", help="show the parameters, and execute nothing")

    verify = command("verify", "execute everything afresh, and compare it with book/results.json")
    verify.add_argument("--built", action="store_true", help="compare the last build instead; refuses a stale one")
    verify.add_argument("--update", action="store_true", help="rewrite book/results.json")

    cite = command("cite", "print a citation of the paper and of one result; executes nothing")
    cite.add_argument("result", nargs="+", help="such as theorem-38, 'Theorem 38' or 38")
    cite.add_argument("--format", choices=("bibtex", "text"), default="bibtex", help="BibTeX by default")
    cite.add_argument("--text", dest="format", action="store_const", const="text", help="print plain text")

    init = command("init", "copy the book's sources out of the installed package")
    init.add_argument("folder", type=Path, metavar="DIR", help="where to put them")
    return root


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = parser().parse_args(arguments)
    # Being told to stop cleans up just as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(options.command(options))
    except (BookError, OSError) as error:
        print(f"reservoir-book: {error}", file=sys.stderr)
        return commands.FAILED if isinstance(error, ChecksFailed) else commands.REFUSED
    except KeyboardInterrupt:
        print("reservoir-book: interrupted. The last good book and its record are unchanged.", file=sys.stderr)
        return _INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)
