"""The one error that users are meant to see, and the way to show them their own text."""

import importlib
import re

# Controls, line separators, overrides of direction, and halves of characters.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""The text on one line, with whatever would command a terminal spelled out instead.

    >>> print(printable("\x1b[31mgrün\n"))
    \x1b[31mgrün\n
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


class UserError(ValueError):
    """Bad input, or a bad state of the machine. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Names the extra to install, where a lazy import of these modules would fail."""
    try:
        for module in modules:
            importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"{purpose} need more than a plain install ({error}); "
            f"run pip install 'rsajax[{extra}]'."
        ) from None
