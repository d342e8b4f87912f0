"""The one exception that stands for a user's mistake."""

from os import PathLike


class InputError(ValueError):
    """A problem with the user's files or options. Commands print it and exit with status 2."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = ":".join(str(part) for part in (path, line) if part)
        super().__init__(f"{place}: {message}" if place else message)
