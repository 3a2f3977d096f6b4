"""Have the C library keep freed memory for the next batch."""

import sys
from contextlib import suppress

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""The names of two of glibc's settings."""
KEPT_BYTES, LARGEST_KEPT_BYTES = 64 << 20, 16 << 20


def keep_freed_memory() -> None:
    """By default each batch's arrays go back to the kernel, which must then clear new pages for the next.

    That is a tenth of a long run. The setting lasts, so only the command line makes it.
    """
    if sys.platform == "linux":
        import ctypes

        with suppress(OSError, AttributeError):
            set_option = ctypes.CDLL(None).mallopt
            set_option(_MMAP_THRESHOLD, LARGEST_KEPT_BYTES)
            set_option(_TRIM_THRESHOLD, KEPT_BYTES)
