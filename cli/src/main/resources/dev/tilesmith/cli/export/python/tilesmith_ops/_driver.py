"""Loads and launches kernels through the CUDA driver, in the context and stream of PyTorch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from cuda.bindings import driver

_DEFAULT_SHARED_LIMIT = 48 * 1024


class Launch(NamedTuple):
    """``parameters`` is a byte offset into the memory that `Gpu.launch` is given."""

    name: str
    function: Any
    blocks: int
    threads: int
    shared_bytes: int
    parameters: int


class Gpu:
    """One device. Any thread may use it, whichever device is current there."""

    def __init__(self, ordinal: int) -> None:
        major, minor = torch.cuda.get_device_capability(ordinal)
        self.architecture = f"sm_{major}{minor}{'a' if major == 9 else ''}"
        self._ordinal = ordinal
        self._functions: dict[tuple[Path, int], Any] = {}
        _checked(driver.cuInit(0), "starting CUDA")
        device = _checked(driver.cuDeviceGet(ordinal), f"opening GPU {ordinal}")
        self._context = _checked(driver.cuDevicePrimaryCtxRetain(device), f"opening GPU {ordinal}")

    def function(self, cubin: Path, name: str, shared_bytes: int) -> Any:
        """A kernel, which stays loaded: a captured graph may launch it at any later time."""
        if (cubin, shared_bytes) not in self._functions:
            self._functions.setdefault((cubin, shared_bytes), self._load(cubin, name, shared_bytes))
        return self._functions[cubin, shared_bytes]

    def launch(self, launches: Sequence[Launch], memory: int) -> None:
        # What Triton and Inductor use; torch.cuda.current_stream costs more than a launch.
        stream = torch._C._cuda_getCurrentRawStream(self._ordinal)
        # Autograd's threads may have no context yet, and another device may be current.
        _checked(driver.cuCtxPushCurrent(self._context), "entering the context")
        try:
            for name, function, blocks, threads, shared, parameters in launches:
                result = driver.cuLaunchKernel(
                    function, blocks, 1, 1, threads, 1, 1, shared, stream, memory + parameters, 0
                )
                if result[0]:
                    _checked(result, f"launching {name} with {blocks} blocks of {threads} threads")
        finally:
            driver.cuCtxPopCurrent()

    def is_capturing(self) -> bool:
        with torch.cuda.device(self._ordinal):
            return torch.cuda.is_current_stream_capturing()

    def _load(self, cubin: Path, name: str, shared_bytes: int) -> Any:
        doing = f"loading {name} from {cubin}"
        _checked(driver.cuCtxPushCurrent(self._context), doing)
        try:
            module = _checked(driver.cuModuleLoadData(cubin.read_bytes()), doing)
            function = _checked(driver.cuModuleGetFunction(module, name.encode()), doing)
            if shared_bytes > _DEFAULT_SHARED_LIMIT:
                limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                _checked(driver.cuFuncSetAttribute(function, limit, shared_bytes), doing)
            return function
        finally:
            driver.cuCtxPopCurrent()


@cache
def gpu(device: torch.device) -> Gpu | None:
    """The GPU that holds a device's tensors, if it is one."""
    return Gpu(device.index) if device.type == "cuda" else None


def _checked(result: Sequence[Any], doing: str) -> Any:
    """The value in a driver call's result, whose first element is its status."""
    if result[0]:
        raise RuntimeError(f"{result[0].name} while {doing}")
    return result[-1]
