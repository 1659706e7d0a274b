"""Other people's delegates for flexlite, and flexlite's for LiteRT."""

from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Mapping

_REPORTER = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


class Delegate:
    """A delegate from a shared library. It lives as long as any interpreter that uses it."""

    def __init__(
        self, library: str | os.PathLike[str], options: Mapping[str, object] | None = None
    ) -> None:
        self._library = ctypes.PyDLL(os.fspath(library))
        create = self._library.tflite_plugin_create_delegate
        create.restype = ctypes.c_void_p
        destroy = self._library.tflite_plugin_destroy_delegate
        options = options or {}
        texts = ctypes.c_char_p * len(options)
        messages: list[bytes] = []
        # A delegate may keep any of these.
        arguments = (
            texts(*(str(key).encode() for key in options)),
            texts(*(str(value).encode() for value in options.values())),
            ctypes.c_size_t(len(options)),
            _REPORTER(messages.append),
        )
        self._delegate_ptr: int = create(*arguments)
        if not self._delegate_ptr:
            raise ValueError(b"".join(messages).decode(errors="replace"))
        address = ctypes.c_void_p(self._delegate_ptr)
        finalizer = weakref.finalize(self, lambda _: destroy(address), arguments)
        finalizer.atexit = False  # An interpreter that uses it may still be alive then.

    def _get_native_delegate_pointer(self) -> int:
        return self._delegate_ptr


def load_delegate(
    library: str | os.PathLike[str], options: Mapping[str, object] | None = None
) -> Delegate:
    """Raises OSError if the library cannot be loaded, and ValueError if it gives no delegate."""
    try:
        return Delegate(library, options)
    except (ValueError, AttributeError) as error:
        raise ValueError(f"Failed to load delegate from {library}\n{error}") from None


def delegate_path() -> str:
    """The Flex plug-in, for the load_delegate of any TFLite."""
    return os.path.join(os.path.dirname(__file__), "libflexlite_delegate.so")


def enable_flex_in_litert() -> None:
    """Gives Flex ops to every Interpreter that stock LiteRT creates in this process from now on."""
    ctypes.CDLL(delegate_path(), ctypes.RTLD_GLOBAL)
