"""The device that this process trains on, and the other processes that torchrun started."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed

from heedful.core.machine import available_threads
from heedful.core.threads import give_torch
from heedful.nn.backend import find_device
from heedful.training.sizing import CORES_PER_GPU


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    threads: int
    rank: int = 0
    ranks: int = 1

    @property
    def leads(self) -> bool:
        """Only the first process writes files and reports."""
        return self.rank == 0

    @property
    def cores(self) -> int:
        return self.ranks * (self.threads if self.device.type == "cpu" else CORES_PER_GPU)

    def dtype(self, precision: str) -> torch.dtype:
        """For products of matrices. Weights and sums stay in float32."""
        if precision == "auto" and self.device.type == "cuda":
            fast = torch.cuda.is_bf16_supported(including_emulation=False)
        elif precision == "auto":
            fast = self.device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        else:
            fast = precision == "bfloat16"
        return torch.bfloat16 if fast else torch.float32

    def sum(self, tensor: Tensor) -> Tensor:
        """Over all processes, in place. It also makes them wait for each other."""
        if self.ranks > 1:
            distributed.all_reduce(tensor)
        return tensor

    def share(self, *numbers: float) -> list[float]:
        return (
            self.sum(torch.tensor(numbers, dtype=torch.float32, device=self.device)).tolist()
            if self.ranks > 1
            else list(numbers)
        )


@contextmanager
def hardware(device_name: str | None, threads: int | None) -> Iterator[Hardware]:
    rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    name = device_name or ("cuda" if torch.cuda.is_available() else "cpu")
    device = find_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)
    threads = threads or max(1, available_threads() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    give_torch(threads)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    _keep_freed_memory()
    # oneDNN keeps code for each shape that it has multiplied. Ours seldom recur, and gigabytes would pile up.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
    if ranks > 1:  # the others wait while the first prepares a large corpus
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=12))
    yield Hardware(device, threads, rank, ranks)
    if ranks > 1:
        distributed.destroy_process_group()


def _keep_freed_memory() -> None:
    """glibc gives large blocks back to the system at once, and each step would then fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 30)
