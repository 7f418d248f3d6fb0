import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

import dementia_kit
from dementia_kit.cli import main
from tests.making import QUICK, SOURCE, clinic, cohort_of

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def need():
    """Skip a test for want of something, except in CI, where that is a failure."""

    def require(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is absent")

    return require


@pytest.fixture(scope="session")
def data(need):
    """The folder of open cohorts, whose licences keep them out of this project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    need(folder.is_dir(), folder)
    return folder


@pytest.fixture
def dkit(tmp_path, monkeypatch):
    """Runs a command in an empty folder, checks its exit status and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, status=0):
        result = CliRunner().invoke(main, [*words[0].split(), *map(str, words[1:])], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture
def files(dkit):
    """A clinic's visits.csv and its source.toml, in the folder where `dkit` runs."""
    clinic(50).write_csv("visits.csv")
    Path("source.toml").write_text(SOURCE)


@pytest.fixture(scope="session")
def cohort():
    return cohort_of(clinic(200))


@pytest.fixture(scope="session")
def run(cohort, tmp_path_factory):
    """A saved run of the default model."""
    return dementia_kit.run(cohort, tmp_path_factory.mktemp("runs") / "run", folds=3, **QUICK)


@pytest.fixture(scope="session")
def uds_file(tmp_path_factory):
    """A simulated UDS file, with its truth beside it."""
    folder = tmp_path_factory.mktemp("uds")
    return dementia_kit.simulate("uds", folder / "uds.csv", people=400, seed=1, truth=folder / "truth.parquet")


@pytest.fixture
def opened(need):
    """Gives a page's text from Chromium, once sure that the page asked for nothing, raised nothing and fits."""
    need(shutil.which("chromium"), "chromium")

    def text_of(path):
        events, address = [], path.resolve().as_uri()
        with sync_playwright() as driver, driver.chromium.launch(executable_path=shutil.which("chromium")) as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
            page.on(
                "request",
                lambda request: request.url == address or request.url.startswith("data:") or events.append(request.url),
            )
            for kind in ("console", "pageerror", "dialog"):
                page.on(kind, lambda event: events.append(event))
            page.goto(address)
            assert not events
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate(
                "[...document.querySelectorAll('.table')].every(box => box.scrollWidth <= box.clientWidth)"
            )
            return page.inner_text("body")

    return text_of
