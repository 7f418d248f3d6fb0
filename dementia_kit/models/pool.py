"""Many jobs at once, each on one thread, so that results do not depend on how many workers there are."""

import gc
import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any

import joblib
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from dementia_kit import outputs
from dementia_kit.errors import InputError
from dementia_kit.models import devices
from dementia_kit.models.compute import Compute
from dementia_kit.models.storing import read_state, write_state
from dementia_kit.progress import log, working

_CHECKPOINT = "checkpoint.json"
_TURN = RLock()


@dataclass(frozen=True)
class Job:
    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    key: str | None = None  # a hash of everything that decides the result, if it is worth keeping

    torch: bool = True  # whether it may use torch


@contextmanager
def exclusively(torch: bool = True) -> Iterator[None]:
    """Compute on one thread, and one job at a time: the threads of a Dask worker share torch's random generator."""
    with _TURN, ExitStack() as stack:
        # Searching the libraries' objects for garbage would take a quarter of the time that importing them does.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(100_000)
        if torch:
            stack.enter_context(devices.one_torch_thread())
        stack.enter_context(threadpool_limits(1))
        yield


def _perform(number: int, job: Job) -> tuple[int, Any]:
    with exclusively(job.torch):
        return number, job.work(*job.arguments)


@dataclass(frozen=True)
class Pool:
    compute: Compute
    checkpoints: Path | None = None

    @classmethod
    @contextmanager
    def open(cls, compute: Compute, output: outputs.Location | None = None) -> Iterator[Pool]:
        """Finished fits are kept beside `output` until the block ends well, so the same command can go on from them."""
        if not compute.cluster and compute.device != "auto":
            devices.resolve(compute.device)
        target = None if output is None else Path(output).resolve()
        folder = target and target.with_name(f".dkit-resume-{hashlib.sha256(target.name.encode()).hexdigest()[:12]}")
        with ExitStack() as stack:
            if compute.cluster:
                stack.enter_context(_client(compute.cluster))
                stack.enter_context(joblib.parallel_config("dask"))
            yield cls(compute, folder)
        if folder:
            outputs.remove(folder)

    def _recall(self, job: Job) -> Any:
        if not (self.checkpoints and job.key):
            return None
        try:
            with outputs.opened(self.checkpoints / job.key, _CHECKPOINT, 1, "") as manifest:
                return read_state(manifest["result"], self.checkpoints / job.key)
        except InputError:  # absent or cut short, so the job is done again
            outputs.remove(self.checkpoints / job.key)
            return None

    def _keep(self, key: str | None, result: Any) -> None:
        if self.checkpoints and key:
            with outputs.new_folder(self.checkpoints / key, _CHECKPOINT) as draft:
                outputs.write_manifest(draft, _CHECKPOINT, 1, {"result": write_state(result, draft)})

    def run(self, label: str, jobs: Iterable[Job], count: int, most_workers: int | None = None) -> list[Any]:
        """The jobs' results, in order. Jobs are made only as workers come free."""
        results: dict[int, Any] = {}
        keys: dict[int, str | None] = {}
        workers = self.compute.workers or min(joblib.cpu_count(), most_workers or count, count)
        workers = -1 if self.compute.cluster else workers if count > 1 else 1
        width = max(workers, 1)
        with working(label, -(-count // width)) as advance:

            def note(number: int, result: Any) -> None:
                # Jobs that run side by side end at about one time, so the time left goes by rounds of them.
                advance(len(results) % width == 0)
                results[number] = result

            def unfinished() -> Iterator[Any]:
                for number, job in enumerate(jobs):
                    if (kept := self._recall(job)) is None:
                        keys[number] = job.key
                        yield joblib.delayed(_perform)(number, job)
                    else:
                        note(number, kept)

            parallel = joblib.Parallel(
                workers, return_as="generator_unordered", batch_size=1, pre_dispatch="n_jobs + 1", max_nbytes=None
            )
            try:
                for number, result in parallel(unfinished()):
                    self._keep(keys[number], result)
                    note(number, result)
            except Exception as error:
                if not (
                    isinstance(error, BrokenExecutor | MemoryError) or type(error).__module__.startswith("distributed")
                ):
                    raise
                raise InputError(
                    f"A worker was lost ({type(error).__name__}), most often for want of memory.\n"
                    "Finished fits are kept. Run the same command again, perhaps with fewer --workers."
                ) from error
        if len(keys) < count:
            log.info("Resumed: %d of %d jobs were already done.", count - len(keys), count)
        return [results[number] for number in range(count)]

    def dismiss(self) -> None:
        """End this machine's idle workers, which keep the memory of their last job. The next run starts new ones."""
        if self.compute.workers != 1 and not self.compute.cluster:
            get_reusable_executor(reuse=True).shutdown()


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask. In the project's folder, run: pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}: {error}.\nCheck the address, such as tcp://HOST:8786."
        ) from None
