"""The one exception that means "the user can mend this"."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a file, option or setting. The message says where, what was expected and what to do next."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short where there are many."""
    words = [str(name) for name in names]
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return (", ".join(words[:most]) + more) or "none"


def unknown(kind: str, name: str, known: Iterable[str], advice: str = "") -> InputError:
    """The error for a name that is not among `known`."""
    names = list(known)
    close = get_close_matches(name, names, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"There is no {kind} named {name!r}.{hint} Choose from: {listed(names, 30)}.\n{advice}".strip())
