"""The book's machinery: the list of results, checks, figures, the chapter runner, the site and the CLI."""

FAILED, REFUSED, INTERRUPTED = 1, 2, 130  # Exit statuses.


class BookError(Exception):
    """Something that the user can mend. The command line prints it without a traceback."""


class ChecksFailed(BookError):
    """A cell or a check of the book failed."""
