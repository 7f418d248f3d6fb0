"""When two spellings mean the same."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

# Spellings of "no value" in any column, and those that could also be the name of a category.
MISSING = frozenset(
    ["", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "nat", "null", "\\n", ".", "-", "--", "–", "—", "?"]
) | {"missing", "결측"}
UNKNOWN = frozenset(["unknown", "unk", "nd", "n.d", "not done", "not available", "모름", "미상", "미시행"])
NO_NUMBER = MISSING | UNKNOWN | {"none"}

_DECIMAL = re.compile(r"([+-]?\d+\.\d*?)0*")
_EXPONENT = re.compile(r"[+-]?\d(\.\d+)?e[+-]\d{1,2}")


def tidy(text: str) -> str:
    """Text with its spaces, full-width forms and accents in one standard form."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").replace("\u200b", "").split())


def fold(text: str) -> str:
    """The key of a category: "MCI", " mci" and "Mci." share one, and so do "1" and "1.0"."""
    word = tidy(text).casefold().replace("−", "-")
    if _EXPONENT.fullmatch(word):
        word = f"{Decimal(word):f}"
    if number := _DECIMAL.fullmatch(word.replace(",", ".")):
        word = number[1]
    return word.rstrip(".") or word


@lru_cache(2**14)
def fold_heading(text: str) -> str:
    """The key of a heading: "MR Delay", "mr_delay" and R's "MR.Delay" share one."""
    return re.sub(r"""[\s_./\-"'\ufeff]""", "", tidy(text).casefold())
