"""Sharing two cores between the feature passes and the network."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made on a second thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


_pools = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch and BLAS to the calling thread. Their idle workers spin, and would starve ours."""
    torch.get_num_threads()  # Makes torch set up this thread now, and not later over the limit.
    with _pools().limit(limits=1):
        yield
