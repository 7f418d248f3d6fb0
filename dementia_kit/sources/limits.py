"""The largest input that dkit takes. Each limit lies well above any real cohort."""

from dementia_kit.errors import InputError

ROWS = 10_000_000
COLUMNS = 20_000
VISITS_A_PERSON = 500
CELL_LENGTH = 10_000
SQL_LENGTH = 20_000
UNPACKED_BYTES = 16 * 2**30
UNPACKED_RATIO = 200
_ALWAYS_UNPACKED = 2**28


def check(where: str, found: int, limit: int, what: str) -> None:
    if found > limit:
        raise InputError(
            f"{where}: found {found:,} {what}, and the limit is {limit:,}.\n"
            "Check that this is the table of visits, and export less of it."
        )


def unpacked_limit(packed: int) -> int:
    """The most bytes that a file of this size may unpack to."""
    return min(UNPACKED_BYTES, max(_ALWAYS_UNPACKED, UNPACKED_RATIO * packed))
