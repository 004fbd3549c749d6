"""Settings of the process for a command that handles rows by the thousand."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


@contextmanager
def bulk_work() -> Iterator[None]:
    thresholds = gc.get_threshold()
    # By default, each batch of rows would start several collections, which find nothing.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Python would go through all the objects again as it exits.
    atexit.register(gc.freeze)
    import pyarrow as pa

    pool = pa.default_memory_pool()
    # Arrow's own allocator keeps what it has freed, where NumPy and SQLite cannot use it.
    pa.set_memory_pool(pa.system_memory_pool())
    try:
        yield
    finally:
        pa.set_memory_pool(pool)
        gc.set_threshold(*thresholds)
