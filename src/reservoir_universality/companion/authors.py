"""The authors that the line `author` of `_config.yml` names."""

import re

from .checks import Json

_WITH_SUFFIX = re.compile(r"^([^,]+) ([^, ]+), ([JS]r\.?|III?|IV)$")  # BibTeX wants "King, Jr., Martin Luther".


def split(line: str) -> list[str]:
    """Semicolons and "and" part authors. Where there is no semicolon, so does a comma between two whole names."""
    names: list[str] = []
    for group in re.split(r" and |;", line):
        parts = re.split(r", *", _WITH_SUFFIX.sub(r"\2, \3, \1", group.strip(", ")))
        is_list = ";" not in line and all(" " in part for part in parts)
        names += parts if is_list else [", ".join(parts)]
    return list(filter(None, names))


def is_one_piece(name: str) -> bool:
    """Whether it has no family and given names: a single word, or a group such as "The project contributors".

    BibTeX reads at most two commas in a person's name.
    """
    return name.startswith("The ") or not re.search("[ ,]", name) or name.count(",") > 2


def for_csl(name: str) -> Json:
    """Its parts, by BibTeX's rules."""
    if is_one_piece(name):
        return {"literal": name}
    from pybtex.database import Person

    person = Person(name)
    parts = {
        "family": person.last_names,
        "given": person.first_names + person.middle_names,
        "non-dropping-particle": person.prelast_names,
        "suffix": person.lineage_names,
    }
    return {key: " ".join(words) for key, words in parts.items() if words}
