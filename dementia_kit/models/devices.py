"""Where torch computes, and in what precision. It is imported on first use, since only workers may need it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

lazy import torch
lazy from torch.nn.attention import SDPBackend, sdpa_kernel

from dementia_kit.errors import InputError


def resolve(device: str) -> str:
    """`auto` is a CUDA card where there is one. Apple's GPU has to be asked for."""
    if device == "cpu":
        return device
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return "cuda" if present["cuda"] else "cpu"
    if not present[device]:
        raise InputError(f"torch finds no {device} device on this machine. Pass --device cpu or --device auto.")
    return device


def has_bfloat16(device: str) -> bool:
    """Whether the hardware itself multiplies bfloat16. Emulating it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)  # type: ignore[no-any-return]
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def computing_on(device: str) -> Iterator[None]:
    """Left alone, a CUDA card adds in a different order each time, and rounds a recurrent layer's float32 to TF32."""
    if device != "cuda":
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    strict, warns = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False), sdpa_kernel(SDPBackend.MATH):
            yield
    except torch.OutOfMemoryError:
        raise InputError(
            "The GPU ran out of memory. Any finished fits are kept.\n"
            "Run the command again with fewer --workers, a smaller `network.batch`, or --device cpu."
        ) from None
    finally:
        torch.use_deterministic_algorithms(strict, warn_only=warns)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
