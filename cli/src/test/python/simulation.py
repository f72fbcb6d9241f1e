"""A CUDA driver for tensors on the CPU, which hands each launch to the Java class SimulatedGpu."""

import atexit
import ctypes
import json
import subprocess
import sys
import threading
from types import SimpleNamespace

import torch

STREAM = 0x5EED
_OK = 0


class Driver:
    """The part of cuda.bindings.driver that the loader uses."""

    CUfunction_attribute = SimpleNamespace(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES=8)

    def __init__(self, java):
        command = [*java, "dev.tilesmith.cli.export.SimulatedGpu"]
        self.gpu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(self.gpu.communicate, bytes(4))
        self.lock = threading.RLock()
        self.contexts = 0
        self.call = None
        self.cubins = None
        self.allocations = []

    def cuInit(self, flags):
        return (_OK,)

    def cuDeviceGet(self, ordinal):
        return _OK, "device"

    def cuDevicePrimaryCtxRetain(self, device):
        return _OK, "context"

    def cuCtxPushCurrent(self, context):
        self.contexts += 1
        return (_OK,)

    def cuCtxPopCurrent(self):
        self.contexts -= 1
        return _OK, "context"

    def cuModuleLoadData(self, image):
        assert self.contexts and image.startswith(b"\x7fELF")
        return _OK, image

    def cuModuleGetFunction(self, image, name):
        assert name in image
        return _OK, SimpleNamespace(image=image, name=name.decode(), shared_limit=48 * 1024)

    def cuFuncSetAttribute(self, function, attribute, value):
        function.shared_limit = value
        return (_OK,)

    def cuLaunchKernel(self, function, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra):
        assert (gy, gz, by, bz, stream, extra) == (1, 1, 1, 1, STREAM, 0)
        assert self.contexts and shared <= function.shared_limit
        (launch,) = (each for each in self.call.plan["launches"] if each["kernel"] == function.name)
        assert (self.cubins / launch["cubin"]).read_bytes() == function.image
        request = {
            "plan": self.call.plan,
            "launch": launch,
            "dimensions": self.call.binding.dimensions,
            "blocks": gx,
            "threads": bx,
            "shared_bytes": shared,
            "struct": ctypes.c_uint64.from_address(parameters).value,
        }
        text = json.dumps(request).encode()
        self._send(len(text).to_bytes(4, "big") + text)
        overruns = []
        while (line := self.gpu.stdout.readline().decode().strip()) != "done":
            assert line.startswith(("read ", "write ")), line
            verb, address, size = line.split()
            address, size = int(address), int(size)
            overruns += [
                line for start, end in self.allocations if start <= address < end < address + size
            ]
            if verb == "read":
                self._send(ctypes.string_at(address, size))
            else:
                ctypes.memmove(address, self.gpu.stdout.read(size), size)
        assert not overruns, overruns
        return (_OK,)

    def _send(self, data):
        self.gpu.stdin.write(data)
        self.gpu.stdin.flush()


def install(java):
    """Imports the exported package, with the simulation in place of CUDA."""
    driver = Driver(java)
    sys.modules["cuda"] = sys.modules["cuda.bindings"] = SimpleNamespace(driver=driver)
    import tilesmith_ops
    from tilesmith_ops import _driver, _plans, _program

    driver.cubins = _plans.FOLDER / "cubins"
    _driver.torch = SimpleNamespace(
        cuda=SimpleNamespace(get_device_capability=lambda ordinal: (9, 0)),
        _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda ordinal: STREAM),
    )
    gpu = _driver.Gpu(0)
    gpu.is_capturing = lambda: False
    _driver.gpu = lambda device: gpu if device.type == "cpu" else None

    class PoisoningTorch:
        """New memory starts as NaN, and its bounds are known."""

        def __getattr__(self, name):
            return getattr(torch, name)

        def empty(self, *arguments, **options):
            tensor = torch.empty(*arguments, **options)
            tensor.untyped_storage().fill_(255)
            driver.allocations.append((tensor.data_ptr(), tensor.data_ptr() + tensor.nbytes))
            return tensor

    _program.torch = PoisoningTorch()
    run = _program.Prepared.run

    def run_known(call, *arguments):
        with driver.lock:
            driver.call, driver.allocations = call, []
            return run(call, *arguments)

    _program.Prepared.run = run_known
    return tilesmith_ops
