"""The options of LiteRT's CompiledModel, as far as they concern the CPU."""

from __future__ import annotations

import dataclasses
import enum
import types
from typing import Self


class HardwareAccelerator(enum.IntFlag):
    """flexlite runs a model if CPU is among those that are asked for."""

    CPU = 1
    GPU = 2
    NPU = 4


class CpuKernelMode(enum.IntEnum):
    """REFERENCE runs the plain C kernels, without the optimiser. The others are all alike."""

    DELEGATE = 0
    XNNPACK = 0
    REFERENCE = 1
    BUILTIN = 2


@dataclasses.dataclass
class CpuOptions:
    """The last three tune XNNPACK in LiteRT, and do nothing here."""

    num_threads: int = 0
    kernel_mode: CpuKernelMode | None = None
    enable_ynnpack: bool = False
    xnnpack_flags: int | None = None
    xnnpack_weight_cache_path: str = ""


class GpuOptions(types.SimpleNamespace):
    """Takes any settings and uses none, as do the next two."""


class QualcommOptions(types.SimpleNamespace):
    pass


class IntelOpenVinoOptions(types.SimpleNamespace):
    pass


class Options:
    def __init__(
        self,
        hardware_accelerators: HardwareAccelerator = HardwareAccelerator.CPU,
        cpu_options: CpuOptions | None = None,
        gpu_options: GpuOptions | None = None,
        qualcomm_options: QualcommOptions | None = None,
        intel_openvino_options: IntelOpenVinoOptions | None = None,
    ) -> None:
        self.hardware_accelerators = hardware_accelerators
        self.cpu_options = cpu_options or CpuOptions()
        self.gpu_options = gpu_options or GpuOptions()
        self.qualcomm_options = qualcomm_options or QualcommOptions()
        self.intel_openvino_options = intel_openvino_options or IntelOpenVinoOptions()

    @classmethod
    def create(cls) -> Self:
        return cls()


@dataclasses.dataclass(frozen=True)
class EnvironmentOptions:
    runtime_path: str | None = None
    compiler_plugin_path: str = ""
    dispatch_library_path: str = ""
    compiler_cache_dir: str = ""


class Environment:
    """Tells LiteRT where its accelerators are. flexlite needs nothing from it."""

    def __init__(self, options: EnvironmentOptions) -> None:
        self.options = options

    @classmethod
    def create(cls, options: EnvironmentOptions | str | None = None, **paths: str) -> Self:
        if isinstance(options, str):
            return cls(EnvironmentOptions(options, **paths))
        return cls(options or EnvironmentOptions(**paths))

    def close(self) -> None:
        """There is nothing to free."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
