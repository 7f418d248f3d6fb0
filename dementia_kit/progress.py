"""How the library tells of long work without printing. The CLI installs a display; notes go to `log`."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float], AbstractContextManager[Advance]]

log = logging.getLogger("dementia_kit")


@contextmanager
def _unseen(label: str, total: float) -> Iterator[Advance]:
    yield lambda amount: None


display: ContextVar[Display] = ContextVar("display", default=_unseen)


def working(label: str, total: float) -> AbstractContextManager[Advance]:
    """A piece of work of size `total`. Call the result with each amount done."""
    return display.get()(label, total)
