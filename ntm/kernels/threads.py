"""Dividing a kernel among threads that sleep while idle, so that busy neighbours cost no more
than their share. (OpenMP's threads spin, and collapse when two trainings share two cores.)
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="ntm-kernel")


@contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """Around the kernels torch has little to do, and its sums would depend on the thread count."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def divide(kernel: Callable[..., None], parts: int, *arguments: object) -> None:
    """Call `kernel(*arguments, part, parts)` for every part at once."""
    others = [_pool().submit(_run, kernel, *arguments, part, parts) for part in range(1, parts)]
    try:
        _run(kernel, *arguments, 0, parts)
    finally:
        for other in others:
            other.result()


def _run(kernel: Callable[..., None], *arguments: object) -> None:
    # Sharp weightings are full of denormal numbers, on which many processors are 100 times slower.
    flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        kernel(*arguments)
    finally:
        torch.set_flush_denormal(flushing)
