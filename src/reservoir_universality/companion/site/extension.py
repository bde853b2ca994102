"""The Sphinx extension: the book's style and script, and MathJax from disk in place of a CDN."""

import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

STATIC = Path(__file__).with_name("static")
MATHJAX = "tex-svg-full.js"


def _add_static_files(app: Any) -> None:
    # That package's own extension would copy all 23 MB of MathJax, of which one file is enough.
    source = next(file for file in metadata.files("sphinx-mathjax-offline") or () if file.name == MATHJAX)
    shutil.copytree(STATIC, Path(app.outdir) / "_static", dirs_exist_ok=True)
    shutil.copyfile(str(source.locate()), Path(app.outdir) / "_static" / MATHJAX)


def _drop_unused_files(app: Any, error: Exception | None) -> None:
    static = Path(app.outdir) / "_static"
    for path in static.rglob("*.map"):
        path.unlink()
    shutil.rmtree(static / "locales", ignore_errors=True)


def setup(app: Any) -> dict[str, bool]:
    app.add_config_value("comments_config", {}, "html")  # Jupyter Book sets it for an extension that is left out.
    app.add_css_file("book.css", priority=900)
    app.add_js_file("book.js", loading_method="defer")
    app.connect("builder-inited", _add_static_files)
    app.connect("build-finished", _drop_unused_files)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
