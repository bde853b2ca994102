"""The book's machinery: the list of results, checks, figures, the chapter runner, the site and the CLI."""

FAILED, REFUSED, INTERRUPTED = 1, 2, 130  # Exit statuses.
# Imports, compilers and Sphinx make millions of objects that live on. By default Python looks for cycles every 700.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


class BookError(Exception):
    """Something that the user can mend. The command line prints it without a traceback."""


class ChecksFailed(BookError):
    """A cell or a check of the book failed."""
