"""Where the work is done."""

from typing import Literal

from pydantic import Field

from dementia_kit.settings import Settings


class Compute(Settings):
    workers: int | None = Field(None, ge=1, le=1024)
    """Fits at once. By default, one for each core, as far as memory allows."""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where networks train. `auto` is a CUDA card where there is one."""
    cluster: str | None = None
    """The address of a Dask scheduler to fit on. Cohort rows travel to its workers."""
