"""Where torch computes, and in what precision. It is imported on first use, since only workers may need it."""

from collections.abc import Iterator
from contextlib import contextmanager

from dementia_kit.errors import InputError


def resolve(device: str) -> str:
    """`auto` is a CUDA card where there is one. Apple's GPU has to be asked for."""
    if device == "cpu":
        return device
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return "cuda" if present["cuda"] else "cpu"
    if not present[device]:
        raise InputError(f"torch finds no {device} device on this machine. Pass --device cpu or --device auto.")
    return device


def has_bfloat16(device: str) -> bool:
    """Whether the hardware itself multiplies bfloat16. Emulating it is slower than float32."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)  # type: ignore[no-any-return]
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def one_torch_thread() -> Iterator[None]:
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
