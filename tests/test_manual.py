"""The commands and code that the manual shows, run in order as a reader would."""

import re
import shlex
from pathlib import Path

import pytest

from dementia_kit.registry import registry

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(bash|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    path.name: blocks
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := BLOCK.findall(path.read_text()))
}


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_shows_works(page, dkit, need, request):
    if page == "validating.md":
        for name in ("paquid.csv", "oasis2.csv"):
            Path(name).symlink_to(request.getfixturevalue("data") / name)
    need(page != "plugins.md" or "fading" in registry().names("imputer"), "plugins/template")
    names = {}
    for kind, text in PAGES[page]:
        if kind == "toml":
            Path(text.split()[1]).write_text(text)
        elif kind == "python":
            exec(text, names)
        else:
            for program, *words in (shlex.split(line, comments=True) for line in text.splitlines()):
                assert program == "dkit" and dkit(*words)
