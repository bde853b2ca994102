"""A book of two small pages, for trying the commands."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = """# A page

```{code-cell} ipython3
:tags: [parameters]
shift = 0.01  # the shift; 0 to 9
```

:::{result} ID
The shift is {{ shift }}, and twice that is ${{ twice }}$.
:::

```{code-cell} ipython3
import reservoir_universality as ru
from reservoir_universality.companion.chapter import Chapter
book = Chapter()
ru.TargetClass(ru.Domain(), 1.0, 0.5, shift)
book.check("ID", "the shift", shift, 0.5, "exact")
book.values(twice=2 * shift)
```
"""


def write_book(root):
    (root / "book").mkdir(parents=True)
    shutil.copy(ROOT / "_config.yml", root)
    shutil.copy(ROOT / "book/references.bib", root / "book")
    (root / "_toc.yml").write_text(
        "format: jb-book\nroot: book/index\nparts:\n- chapters:\n  - file: book/02-setting\n"
    )
    for name, id in [("index", "lemma-20"), ("02-setting", "lemma-21")]:
        (root / f"book/{name}.md").write_text(PAGE.replace("ID", id))
    return root


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))
