"""Keep the loaded application's memory shared: a fork copies each page that it writes to."""

import ctypes
import gc

# CPython allocates small objects from pools, each of which holds blocks of one size.
BLOCK_SIZES = range(512, 0, -16)
POOL_BYTES = 16 * 1024
MAX_FILLED_BYTES = 1024 * 1024  # For each size. Bounds the search under another allocator.

_allocate_block = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(
    ("PyObject_Malloc", ctypes.pythonapi)
)


def freeze_heap() -> None:
    """Call this last before forking."""
    gc.collect()
    gc.freeze()  # Otherwise each worker's garbage collector would write to every page.
    for block_size in BLOCK_SIZES:
        _fill_free_blocks(block_size)
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # Only glibc has it.
        malloc_trim(0)


def _fill_free_blocks(block_size: int) -> None:
    """Allocate, and never free, until consecutive addresses show that a pool was empty.

    Free blocks are under 1 MiB in all, but a worker would copy a whole page to use each of them.
    """
    run_bytes = previous_address = 0
    for _ in range(MAX_FILLED_BYTES // block_size):
        address = _allocate_block(block_size)
        run_bytes = run_bytes + block_size if address == previous_address + block_size else 0
        previous_address = address
        if run_bytes > POOL_BYTES // 2:
            return
