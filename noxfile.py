"""`nox` runs every check, in the environment that is active."""

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["check"]


@nox.session
def check(session: nox.Session) -> None:
    """Lint, types, import layers, the manual and the tests, those of the plugins included."""
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")
    docs(session)
    session.run("pytest", "-q", "-n", "auto", *session.posargs)


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual in build/docs."""
    session.run("sphinx-build", "-q", "-W", "docs", "build/docs")


@nox.session
def schemas(session: nox.Session) -> None:
    """Write the JSON Schemas again."""
    session.run("python", "schemas/generate.py")


@nox.session
def bench(session: nox.Session) -> None:
    """Time the product beside its baselines and peers. Name some to run only those: nox -s bench -- causal build"""
    session.run("python", "-m", "tests.benchmarks", *session.posargs)
