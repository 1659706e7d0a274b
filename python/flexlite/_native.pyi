from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

VERSION: str

_Ints: TypeAlias = tuple[int, ...]
_Ports: TypeAlias = tuple[tuple[bytes, int], ...]

class Engine:
    def __new__(
        cls,
        path: bytes | None,
        content: bytes | None,
        threads: int,
        reference_kernels: bool,
        preserve_all_tensors: bool,
        memory_limit: int,
        limits: tuple[tuple[int, int], ...],
        file_directory: bytes | None,
        new_array: Callable[..., NDArray[Any]],
        dtypes: tuple[object, ...],
        /,
    ) -> Engine: ...
    def apply_delegate(self, owner: object, address: int, keeps_order: bool, /) -> None: ...
    def resize(self, graph: int, tensor: int, shape: _Ints, /) -> None: ...
    def allocate(self, graph: int, /) -> bool:
        """Whether there was anything to do."""

    def invoke(self, graph: int, loans: list[tuple[int, NDArray[Any], bool]] = ..., /) -> None:
        """A loan is a tensor, the array that it lives in for this call, and if that is written."""

    def reset_variables(self, graph: int, /) -> None: ...
    def write(self, graph: int, tensor: int, value: object, /) -> bool:
        """Does nothing and returns False unless the value can be copied as it is."""

    def write_bytes(self, graph: int, tensor: int, data: bytes | NDArray[Any], /) -> None: ...
    def read(self, graph: int, tensor: int, /) -> NDArray[Any] | None:
        """None for a tensor that needs decoding."""

    def read_bytes(self, graph: int, tensor: int, /) -> bytes: ...
    def view(self, graph: int, tensor: int, /) -> bytearray:
        """Not really a bytearray, but likewise a buffer."""

    def view_count(self) -> int: ...
    def graph(self, graph: int, /) -> tuple[_Ints, _Ints, int, int, int]:
        """Its inputs and outputs, and the numbers of its tensors, its nodes and all subgraphs."""

    def tensor(self, graph: int, tensor: int, /) -> tuple[Any, ...]:
        """The fields of _engine.Tensor."""

    def node(self, graph: int, node: int, /) -> tuple[bytes, _Ints, _Ints]: ...
    def signatures(self) -> tuple[tuple[bytes, int, _Ports, _Ports], ...]: ...
    def model_bytes(self) -> bytes: ...
    def has_weight_files(self) -> bool: ...
    def metadata(self) -> list[tuple[bytes, bytes]]: ...
    def nodes(self) -> list[tuple[Any, ...]]:
        """The members of each FlexliteNodeInfo."""

    def memory_plan(self) -> list[tuple[Any, ...]]:
        """The members of each FlexliteMemoryBlock."""

    def profile(self) -> list[tuple[Any, ...]]:
        """The members of each FlexliteStepProfile."""

    def set_profiling(self, enable: bool, /) -> None: ...
    def peak_memory(self) -> int: ...
    def instruction_set(self) -> str: ...
