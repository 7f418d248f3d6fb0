"""Finding a source: by name, by path, or by the headings of a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dementia_kit.errors import InputError, listed
from dementia_kit.outputs import Location
from dementia_kit.registry import registry
from dementia_kit.settings import checked, read_toml
from dementia_kit.sources.description import Reading, Source
from dementia_kit.sources.spelling import fold_heading
from dementia_kit.sources.tables import Raw, open_table

_DEEPEST = 10


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` laid over `base`, table by table. A new `column` displaces `sql`, and the reverse."""
    displaced = {"sql"} if "column" in changes else {"column", "spellings"} if "sql" in changes else set()
    result = {key: value for key, value in base.items() if key not in displaced}
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result


def _content(name: Location, beside: Path, depth: int = 0) -> dict[str, Any]:
    is_path = str(name).lower().endswith(".toml")
    path = beside / name if is_path else Path(registry().find("source", str(name)).load())
    content = {"name": path.stem if is_path else str(name), **read_toml(path)}
    parent = content.pop("extends", None)
    if parent is None:
        return content
    if depth > _DEEPEST:
        raise InputError(f"{path}: `extends` goes round in a circle.")
    return merged(_content(str(parent), path.parent, depth + 1), content)


def load_source(name: Location | Source) -> Source:
    """A registered source, or the one in a TOML file."""
    return name if isinstance(name, Source) else checked(Source, _content(name, Path()), str(name))


def recognise(files: Sequence[Raw], reading: Reading) -> Source:
    """The one registered source whose marks stand among the files' headings."""
    contents = {name: _content(name, Path()) for name in registry().names("source")}
    marks = {name: content["recognise"] for name, content in contents.items() if content.get("recognise")}
    tables = [open_table(file, reading, [mark for words in marks.values() for mark in words]) for file in files]
    headings = {fold_heading(heading) for table in tables for heading in table.headings}
    matches = [name for name, words in marks.items() if {fold_heading(word) for word in words} <= headings]
    if len(matches) == 1:
        return checked(Source, contents[matches[0]], matches[0])
    if matches:
        raise InputError(f"{tables[0].name} fits the sources {listed(matches)}. Choose one with --source.")
    raise InputError(
        f"{tables[0].name}: its headings ({listed(tables[0].headings, 8)}) fit none of the sources {listed(marks)}.\n"
        + (
            tables[0].garbled
            or f"Draft a description with `dkit inspect {tables[0].name} -o source.toml`, and pass it with --source."
        )
    )
