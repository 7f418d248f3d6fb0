"""A model's state as JSON, safetensors and text files. Nothing is pickled."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from dementia_kit.errors import InputError

_ARRAYS = "arrays.safetensors"


def write_state(state: Any, folder: Path) -> Any:
    """Write the arrays, and texts of many lines such as LightGBM's. Return the rest, with references, for JSON."""
    arrays: dict[str, np.ndarray] = {}
    texts: list[str] = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[str(len(arrays))] = np.array(value, order="C")
            return {"@array": len(arrays) - 1}
        if isinstance(value, str) and "\n" in value:
            texts.append(value)
            return {"@text": len(texts) - 1}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, np.generic | str | int | float | None):
            return value.item() if isinstance(value, np.generic) else value
        raise InputError(
            f"A model's state holds a {type(value).__name__}, expected arrays of numbers, text, lists and dicts."
        )

    tree = plain(state)
    (folder / _ARRAYS).write_bytes(save(arrays))
    for number, text in enumerate(texts):
        (folder / f"text-{number}.txt").write_bytes(text.encode())
    return tree


def read_state(tree: Any, folder: Path) -> Any:
    arrays = load_file(folder / _ARRAYS)

    def whole(value: Any) -> Any:
        match value:
            case {"@array": int(number)}:
                return arrays[str(number)]
            case {"@text": int(number)}:
                return (folder / f"text-{number}.txt").read_bytes().decode()
            case dict():
                return {key: whole(item) for key, item in value.items()}
            case list():
                return [whole(item) for item in value]
        return value

    return whole(tree)
