"""Runs one program. A call whose shapes were seen before only allocates and fills in addresses."""

import math
import struct
from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from . import _driver, _plans
from ._expressions import evaluate
from ._signature import DTYPES, Binding, Signature

Tensors = Sequence[Tensor | None]
# The value of each scalar, or None; then whether each flag is set, and each optional result wanted.
Options = Sequence[float | bool | None]

_MOST_SHAPES = 4096
_WIDEST_ACCESS = 16
_WORKSPACE_ALIGNMENT = 256
_SLOT_BYTES = 8
_MAX_SIZE = 2**31 - 1

_pack_float = struct.Struct("<f").pack_into

# For offsets that have passed: their version and the length that they were checked against.
_valid_offsets = WeakTensorKeyDictionary()


class Program:
    """``options`` names what a call passes: the operator's, of which a program takes its own."""

    def __init__(self, operator: str, signature: Signature, options: Sequence[str]) -> None:
        self.operator = operator
        self.signature = signature
        self.options = options
        self._prepared: dict[tuple[object, ...], Prepared] = {}

    def named(self, tensors: Tensors) -> dict[str, Tensor]:
        pairs = zip(self.signature.inputs, tensors, strict=True)
        return {spec.name: tensor for spec, tensor in pairs if tensor is not None}

    def declined(self, options: Options) -> list[str]:
        """The optional results that a call does without."""
        switches, pairs = self.signature.switches, zip(self.options, options, strict=True)
        return [switches[name] for name, value in pairs if name in switches and not value]

    def run(
        self, tensors: Tensors, options: Options, save: bool, check_offsets: bool
    ) -> list[Tensor | None]:
        """Queues the launches. Returns the signature's outputs, with None for those left out."""
        key: list[object] = [option is None or option is False for option in options]
        key.append(save)
        addresses = []
        for tensor in tensors:
            if tensor is None:
                key.append(None)
                addresses.append(0)
            else:
                address = tensor.data_ptr()
                addresses.append(address)
                misalignment = address % _WIDEST_ACCESS
                key += (tensor.shape, tensor.stride(), tensor.dtype, tensor.device, misalignment)
        call = self._prepared.get(tuple(key))
        if call is None:
            if len(self._prepared) >= _MOST_SHAPES:
                self._prepared.clear()
            call = self._prepared[tuple(key)] = Prepared(self, self.named(tensors), options, save)
        if check_offsets and call.offsets is not None:
            call.check_offsets(tensors[call.offsets])
        return call.run(tensors, addresses, options)


class Prepared:
    """
    A plan with its grids, strides and sizes worked out for one shape.

    A kernel takes one struct of 8-byte slots. The template holds the structs of all launches,
    each behind a slot that points to it, which is the list of parameters that the driver wants.
    Addresses are numbered: first the signature's inputs, then its outputs, then the workspace.
    """

    def __init__(
        self, program: Program, given: Mapping[str, Tensor], options: Options, save: bool
    ) -> None:
        signature = self._signature = program.signature
        binding = self.binding = signature.bind(given, save, program.declined(options))
        signature.check(given, binding)
        self._device, self._gpu = _common_gpu(signature, given)
        chosen = {
            name: index
            for index, (name, value) in enumerate(zip(program.options, options, strict=True))
            if name in signature.scalars + signature.flags
            and value is not None
            and value is not False
        }
        plan = self.plan = _plans.find(
            program.operator, signature, binding, chosen, self._gpu.architecture
        )
        names = [spec.name for spec in signature.inputs + signature.outputs]
        packing = signature.packing
        packed = packing is not None and packing.offsets in given
        self.offsets = names.index(packing.offsets) if packing and packed else None
        self._copied = [
            names.index(name)
            for name, tensor in given.items()
            if any(not _aligned(tensor, each["vector"].get(name, 1)) for each in plan["launches"])
        ]
        self._outputs = output_types(signature, binding)

        self._workspace_bytes = 0
        places, strides = {}, {}
        for name, tensor in plan["tensors"].items():
            shape = [evaluate(size, binding.dimensions) for size in tensor["shape"]]
            as_given = name in given and names.index(name) not in self._copied
            strides[name] = given[name].stride() if as_given else _dense_strides(shape)
            if tensor["role"] == "workspace":
                places[name] = (len(names), self._workspace_bytes)
                size = math.prod(shape) * DTYPES[tensor["dtype"]].itemsize
                self._workspace_bytes += size + -size % _WORKSPACE_ALIGNMENT
            else:
                places[name] = (names.index(name), 0)

        self._template = array("q")
        self._address_slots: list[tuple[int, int, int]] = []
        self._scalar_slots: list[tuple[int, int]] = []
        self._launches: list[_driver.Launch] = []
        for launch in plan["launches"]:
            self._add(launch, places, strides, chosen, len(names) + 1)

    def _add(
        self,
        launch: Mapping[str, Any],
        places: Mapping[str, tuple[int, int]],
        strides: Mapping[str, Sequence[int]],
        options: Mapping[str, int],
        own_address: int,
    ) -> None:
        kernel, shared_bytes, slots = launch["kernel"], launch["shared_bytes"], self._template
        blocks = self._size(launch["blocks"], kernel)
        if blocks == 0:
            return
        start = len(slots) * _SLOT_BYTES
        self._address_slots.append((len(slots), own_address, start + _SLOT_BYTES))
        slots.append(0)
        for argument in launch["arguments"]:
            kind, subject = argument.split(" ", 1)
            value = 0
            if kind == "address":
                self._address_slots.append((len(slots), *places[subject]))
            elif kind == "scalar":
                self._scalar_slots.append((len(slots) * _SLOT_BYTES, options[subject]))
            elif kind == "stride":
                tensor, axis = subject.split()
                value = strides[tensor][int(axis)]
            else:
                value = self._size(subject, kernel)
            slots.append(value)
        cubin = _plans.FOLDER / "cubins" / launch["cubin"]
        function = self._gpu.function(cubin, kernel, shared_bytes)
        self._launches.append(
            _driver.Launch(kernel, function, blocks, launch["threads"], shared_bytes, start)
        )

    def _size(self, formula: str, kernel: str) -> int:
        value = evaluate(formula, self.binding.dimensions)
        if value > _MAX_SIZE:
            raise self._signature.error(
                f"kernel {kernel} needs {formula} = {value}, over the limit of {_MAX_SIZE}; "
                "split the input"
            )
        return value

    def check_offsets(self, offsets: Tensor | None) -> None:
        """Reading them waits for the GPU, so it is done once a tensor, and never in a capture."""
        packing = self._signature.packing
        assert packing is not None and offsets is not None
        time = self.binding.dimensions[packing.time]
        # A tensor made in inference mode has no version, so a change to it would not show.
        state = None if offsets.is_inference() else (offsets._version, time)
        if (state is None or _valid_offsets.get(offsets) != state) and not self._gpu.is_capturing():
            self._signature.check_offsets(packing, offsets.tolist(), time)
            _valid_offsets[offsets] = state

    def run(self, tensors: Tensors, addresses: list[int], options: Options) -> list[Tensor | None]:
        device = self._device
        # Copies and the workspace go back to PyTorch's allocator on return. It hands them out
        # again only for this stream, where later work follows these launches.
        copies = []
        for index in self._copied:
            tensor = tensors[index]
            assert tensor is not None
            copies.append(tensor.detach().clone(memory_format=torch.contiguous_format))
            addresses[index] = copies[-1].data_ptr()
        outputs: list[Tensor | None] = []
        for output in self._outputs:
            tensor = output and torch.empty(output[0], dtype=output[1], device=device)
            outputs.append(tensor)
            addresses.append(0 if tensor is None else tensor.data_ptr())
        if self._workspace_bytes:
            workspace = torch.empty(self._workspace_bytes, dtype=torch.uint8, device=device)
            addresses.append(workspace.data_ptr())
        else:
            addresses.append(0)
        slots = self._template[:]  # Another thread may be running the same shape.
        memory = slots.buffer_info()[0]
        addresses.append(memory)
        for slot, index, offset in self._address_slots:
            slots[slot] = addresses[index] + offset
        for offset, index in self._scalar_slots:
            _pack_float(slots, offset, options[index])
        self._gpu.launch(self._launches, memory)
        return outputs


def output_types(
    signature: Signature, binding: Binding
) -> list[tuple[tuple[int, ...], torch.dtype] | None]:
    """The shape and type of each output, or None where a call does not yield it."""
    return [
        (spec.sizes(binding.dimensions), binding.dtypes[spec.name])
        if spec.name in binding.dtypes
        else None
        for spec in signature.outputs
    ]


def _common_gpu(
    signature: Signature, given: Mapping[str, Tensor]
) -> tuple[torch.device, _driver.Gpu]:
    first, device = next((name, tensor.device) for name, tensor in given.items())
    gpu = _driver.gpu(device)
    if gpu is None:
        raise signature.error(f"'{first}' is on {device}; move it to a CUDA device")
    for name, tensor in given.items():
        if tensor.device != device:
            raise signature.error(f"'{name}' is on {tensor.device}; move it to {device}")
    return device, gpu


def _aligned(tensor: Tensor, vector: int) -> bool:
    """Whether each row is made of aligned runs of ``vector`` adjacent elements."""
    if vector == 1:
        return True
    *outer, (_, last) = zip(tensor.shape, tensor.stride(), strict=True)
    return (
        last == 1
        and tensor.data_ptr() % (vector * tensor.element_size()) == 0
        and all(size <= 1 or stride % vector == 0 for size, stride in outer)
    )


def _dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    sizes = [max(size, 1) for size in shape]
    return tuple(math.prod(sizes[axis + 1 :]) for axis in range(len(sizes)))
