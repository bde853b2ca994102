"""The commands and options of `reservoir-book`."""

import argparse
from pathlib import Path

from . import citation, provenance

COMMANDS = {
    "build": "Execute the pages whose code has changed, and write _build/html.",
    "run": "Execute one chapter with your own parameters, and write its report.",
    "verify": "Execute the book or a run afresh, and compare it with its record.",
    "cite": "Print a citation of the paper and of some results. It executes nothing.",
    "init": "Copy the book's sources out of the installed package.",
}


class _Version(argparse.Action):
    """argparse's own would have every command ask Git for the commit."""

    def __call__(self, parser: argparse.ArgumentParser, *arguments: object, **options: object) -> None:
        print(f"{parser.prog} {provenance.version()} ({provenance.commit()})")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="reservoir-book", description=f"Build, rerun, verify and cite '{citation.TITLE}'."
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and the commit, and exit")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND", dest="command")
    build, run, verify, cite, init = (
        subparsers.add_parser(name, help=summary, description=summary) for name, summary in COMMANDS.items()
    )

    build.add_argument("--fresh", action="store_true", help="execute every page")
    build.add_argument("--pdf", action="store_true", help="also write _build/book.pdf; needs Chromium")

    run.add_argument("chapter", help="a section such as 5, or one page such as 05-reservoir")
    run.add_argument(
        "-p", "--parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"),
        help="set a parameter, such as -p D 2, -p activation logistic or -p sizes '[64, 256]'",
    )  # fmt: skip
    run.add_argument("-f", "--file", type=Path, help="read parameters from a YAML file; -p overrides it")
    run.add_argument(
        "--sweep", nargs="+", action="append", default=[], metavar=("NAME", "VALUE"),
        help="run once for each value of one parameter, and write sweep.csv",
    )  # fmt: skip
    run.add_argument("--out", type=Path, metavar="DIR", help="a new or empty folder; by default one in _build/runs")
    run.add_argument("--list", action="store_true", help="show the parameters, and execute nothing")

    verify.add_argument("--built", action="store_true", help="compare the last build instead; refuses a stale one")
    verify.add_argument("--update", action="store_true", help="rewrite book/results.json")
    verify.add_argument("--run", type=Path, metavar="DIR", help="replay this run from its record.json instead")
    for command in (run, verify):
        command.add_argument(
            "--timeout",
            type=float,
            metavar="SECONDS",
            help="a run's time limit for each cell, in place of _config.yml's",
        )

    cite.add_argument("result", nargs="+", help="one or more, such as theorem-38, 'Theorem 38' or 38 44")
    cite.add_argument("--run", type=Path, metavar="DIR", help="cite this run's numbers, and not the book's")
    cite.add_argument("--format", choices=tuple(citation.FORMATS), default="bibtex", help="BibTeX by default")
    cite.add_argument("--text", dest="format", action="store_const", const="text", help="print plain text")

    init.add_argument("folder", type=Path, metavar="DIR", help="where to put them")
    return root
