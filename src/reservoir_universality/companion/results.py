"""The one list of results. It drives the checks, the table of results, the map of the proof and `cite`."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import BookError


@dataclass(frozen=True)
class Result:
    """A statement with an anchor in the book. `uses` lists the results that its proof calls on.

    `caveat` says how what the book checks differs from the paper's text. It goes wherever the result is stated or
    cited, in a citation as `brief_caveat`. `is_variant` marks a difference so large that the verdict is not one on the
    paper's statement. `short` names a result that has no number in the paper.
    """

    id: str
    title: str
    uses: tuple[str, ...] = ()
    caveat: str = ""
    brief_caveat: str = ""
    is_variant: bool = False
    short: str = ""

    def worded(self, verdict: str) -> str:
        """The verdict as it is shown anywhere, so that a variant's is never taken for the paper's."""
        return f"variant {verdict}" if self.is_variant else verdict

    @property
    def from_paper(self) -> bool:
        return self.id in RESULTS and not self.id.startswith("book-")

    @property
    def number(self) -> str:
        return self.id.partition("-")[2].replace("-", ".")

    @property
    def label(self) -> str:
        """Such as "Theorem 38"."""
        kind = self.id.partition("-")[0].title()
        return f"{kind} {self.number}" if self.from_paper else self.short or self.title

    @property
    def heading(self) -> str:
        return f"{self.label if self.from_paper else 'Not in the paper'} · {self.title}"

    @property
    def name(self) -> str:
        """What a reader knows it by."""
        return self.label if self.from_paper else self.title


_HOLOMORPHIC = (
    "The book tests its own variant, for filters that extend holomorphically to complex inputs of modulus below I and "
    "stay bounded by S there. It needs neither summable inputs nor the paper's limit on λ. If the paper's hypothesis "
    "is read as real-analytic, its statement has a counterexample.",
    "For holomorphic filters; real-analytic ones have a counterexample.",
)
_FROM_OUTSIDE = (
    "Definition 26 asks that a covering be a subset. Grid networks are not targets, so that demand is dropped here.",
    "The covering need not be a subset.",
)
_LATTICE = (
    "The count is for the smallest covering. The book's grid is a lattice with addresses, which is within that count "
    "for D, E ≤ 2, and can exceed it beyond.",
    "The book's lattice meets the count for D and E up to 2.",
)
_NODES = (
    "The book counts 4DTNJ hidden nodes where the paper has TNJ, which leaves the order of growth as it is.",
    "It counts 4DTNJ nodes for the paper's TNJ.",
)
_BANKS = (
    "The checks use small banks of grid networks, because the whole grid cannot be listed.",
    "On small banks of grid networks.",
)
_CONSTANTS = (
    "The paper says only that the argument repeats. The explicit constants are the book's.",
    "The constants are the book's.",
)

RESULTS = {
    result.id: result
    for result in (
        Result("proposition-10", "ReLU networks approximate at the rate 1/√N", ("lemma-53",)),
        Result("proposition-11", "So do sigmoid networks, up to a bias", ("lemma-53", "lemma-54")),
        Result("theorem-13", "Weak universality", ("lemma-18", "lemma-21")),
        Result("corollary-16", "One bounded network for each output", ("proposition-10",)),
        Result("lemma-18", "A bounded network for the whole map", ("corollary-16",)),
        Result("lemma-20", "A close map stays in the ball"),
        Result("lemma-21", "Close maps have close filters", ("lemma-20",)),
        Result("theorem-25", "Uniform strong universality, finite inputs", ("theorem-38",)),
        Result("proposition-28", "Coverings compose"),
        Result("lemma-30", "The parameter grids are finite", ("lemma-55", "lemma-56", "lemma-57")),
        Result("lemma-31", "Close parameters give close networks"),
        Result("lemma-32", "The grid covers the networks with one output", ("lemma-30", "lemma-31")),
        Result("lemma-33", "The grid covers the whole family", ("lemma-32",), *_LATTICE),
        Result("lemma-35", "The grid covers the targets", ("lemma-18", "proposition-28", "lemma-33"), *_FROM_OUTSIDE),
        Result("lemma-36", "The grid covers the targets' filters", ("lemma-21", "lemma-35"), *_FROM_OUTSIDE),
        Result("theorem-38", "The worst error of one fixed reservoir", ("lemma-36",)),
        Result("theorem-41", "Uniform strong universality, left-infinite inputs", ("theorem-44",)),
        Result("lemma-43", "A contraction has a short memory"),
        Result("theorem-44", "The worst error of the cascade", ("theorem-38", "lemma-43")),
        Result("proposition-45", "Error and size of the cascade", ("lemma-33", "theorem-44"), *_NODES),
        Result("corollary-46", "The worst error of SigSAS", ("lemma-43",), *_HOLOMORPHIC, is_variant=True),
        Result("corollary-47", "Error and size of SigSAS", ("corollary-46",), *_HOLOMORPHIC, is_variant=True),
        Result("section-7-3", "The whole chain with a sigmoid", ("proposition-11", "theorem-44"), *_CONSTANTS),
        Result("proposition-51", "Pseudo-dimension of the readouts", ("lemma-33",), *_BANKS),
        Result("proposition-52", "Maps without the echo state property are dense"),
        Result("lemma-53", "A Barron function is an average of steps"),
        Result("lemma-54", "Sigmoid units shatter few points"),
        Result("lemma-55", "Covering numbers scale"),
        Result("lemma-56", "Covering an interval"),
        Result("lemma-57", "Covering a ball"),
        Result(
            "book-kappa", "κ = 3.6 serves in Propositions 10 and 11", ("lemma-53", "lemma-57"), short="The value of κ"
        ),
        Result("book-notes", "Notes on the text of version 1", short="Notes on the text"),
        Result("book-echo", "A selected component can lack the echo state property", short="Several fixed points"),
        Result(
            "book-strata", "Stratified draws converge like 1/N", ("lemma-53", "book-kappa"), short="Stratified draws"
        ),
        Result("book-window", "A universal reservoir that can be written down", short="The window reservoir"),
        Result(
            "book-bracket",
            "The states that the whole class needs",
            ("book-window", "book-floor"),
            short="The fewest states",
        ),
        Result("book-refined", "Two staggered windows need fewer states", ("book-window",), short="The refined window"),
        Result(
            "book-pendulum",
            "The paper's reservoir follows a pendulum",
            ("theorem-38", "book-strata"),
            short="The pendulum",
        ),
        Result(
            "book-gallery",
            "The paper's reservoir follows five more systems",
            ("theorem-38", "book-strata"),
            short="The gallery",
        ),
        Result("book-design", "A small fixed reservoir for a family", short="The design"),
        Result("book-floor", "A floor under every reservoir with n states", short="The floor"),
    )
}


def result_of(id: str, entry: Mapping[str, Any] | None = None) -> Result:
    """One of the book's results, or an author's own, whose title is in its `entry` of the record."""
    return RESULTS.get(id) or Result(id, (entry or {}).get("title", id))


def title_parts(title: str) -> list[tuple[bool, str]]:
    """Its text and its formulas, each with whether it is a formula. "From $5 to $6" has none."""
    parts = re.split(r"(?<!\\)\$([^$]*[^$\\])\$(?!\d)", title)
    return [(place % 2 == 1, part) for place, part in enumerate(parts) if part]


def nearest_names(name: str, valid: Iterable[str]) -> str:
    """The few valid names that look most like `name`, for an error message."""
    by_lower = {candidate.lower(): candidate for candidate in valid}
    return ", ".join(by_lower[match] for match in difflib.get_close_matches(name.lower(), by_lower, n=3, cutoff=0))


def find_result(name: str) -> Result:
    """The result called `theorem-38`, `Theorem 38`, `Thm. 38` or `38`."""
    key = "-".join(re.findall(r"[^\W\d_]+|\d+", name.lower()))
    kind, _, number = ("-" + key if key[:1].isdigit() else key).partition("-")
    numbered = [result for result in RESULTS.values() if result.id.partition("-")[2] == number]
    if numbered and numbered[0].id.startswith("theorem" if kind == "thm" else kind.removesuffix("s")):
        return numbered[0]
    nearest = numbered[0].id if numbered else nearest_names(key, RESULTS)
    raise BookError(f"There is no result called {name!r}. The nearest: {nearest}.")


def find_results(words: Sequence[str], own: Mapping[str, Any]) -> list[Result]:
    """Those that `38 44` or `Theorem 38, Lemma 21` name. `own` has the entries of a record, with an author's own."""
    words = [word for word in re.split(r"[\s,;]+", " ".join(words)) if word not in ("", "and")]
    found: list[Result] = []
    while words or not found:
        refusals = []
        for length in (3, 2, 1):  # A name has up to three words, as in "section 7 3".
            name = " ".join(words[:length])
            try:
                found.append(result_of(name, own[name]) if name in own else find_result(name))
                break
            except BookError as refusal:
                refusals.append(refusal)
        else:
            raise refusals[1 if words and words[0].rstrip(".").isalpha() else 2]
        del words[:length]
    return list(dict.fromkeys(found))
