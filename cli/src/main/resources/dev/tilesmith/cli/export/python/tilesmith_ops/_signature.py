"""What a program takes and gives, and the checks of a call against it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from ._expressions import Dimensions, evaluate

DTYPES = {
    "bf16": torch.bfloat16,
    "f16": torch.float16,
    "f32": torch.float32,
    "i32": torch.int32,
    "i64": torch.int64,
}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}

# Kernels index an axis with 32 bits, and need some room past its end.
_MAX_DIMENSION = 2_000_000_000


@dataclass(frozen=True)
class TensorSpec:
    name: str
    role: str
    shape: list[str]
    dtypes: list[str]
    dtype_of: str | None
    optional: bool
    present_with: str | None

    def sizes(self, dimensions: Dimensions) -> tuple[int, ...]:
        return tuple(evaluate(size, dimensions) for size in self.shape)

    def allowed_dtypes(self, known: Mapping[str, torch.dtype]) -> list[torch.dtype]:
        """The types that it may have. An output takes the first."""
        inherited = [known[self.dtype_of]] if self.dtype_of and self.dtype_of in known else []
        return list(dict.fromkeys(inherited + [DTYPES[name] for name in self.dtypes]))

    def describe_shape(self) -> str:
        return f"[{', '.join(self.shape)}]"


@dataclass(frozen=True)
class Packing:
    """Names: of the offsets, and of the dimensions that they relate."""

    offsets: str
    batch: str
    time: str
    count: str


@dataclass(frozen=True)
class Binding:
    """The dimensions of a call, and the type of each tensor that it takes or gives."""

    dimensions: dict[str, int]
    dtypes: dict[str, torch.dtype]


class Signature:
    def __init__(self, data: Mapping[str, Any]) -> None:
        specs = [TensorSpec(name, **fields) for name, fields in data["tensors"].items()]
        self.name: str = data["program"]
        self.inputs = [spec for spec in specs if spec.role == "in"]
        self.results = [spec for spec in specs if spec.role == "out"]
        self.outputs = self.results + [spec for spec in specs if spec.role == "saved"]
        # The name of the option by which a call declines each optional result.
        self.switches = {f"produce_{s.name}": s.name for s in self.results if s.optional}
        self.fixed: list[str] = data["fixed"]
        self.packing = Packing(**data["packing"]) if "packing" in data else None
        self.scalars: list[str] = data["scalars"]
        self.flags: list[str] = data["flags"]
        self.size_classes: dict[str, str] = data["size_classes"]
        self.derived: dict[str, str] = data["derived"]
        self._limits: dict[str, int] = data["limits"]
        self._divides: list[list[str]] = data["divides"]

    def produced(self, given: Collection[str], save: bool, declined: Collection[str]) -> list[bool]:
        """Whether a call yields each of the outputs."""
        return [
            (save or spec.role == "out")
            and spec.name not in declined
            and (spec.present_with is None or spec.present_with in given)
            for spec in self.outputs
        ]

    def bind(self, given: Mapping[str, Tensor], save: bool, declined: Collection[str]) -> Binding:
        """Works out a call's dimensions and types. It constrains no symbolic size."""
        dimensions: dict[str, int] = {}
        for spec in self.inputs:
            tensor = given.get(spec.name)
            dimensions[spec.name + "?"] = int(tensor is not None)
            if tensor is None:
                if not spec.optional:
                    shape = spec.describe_shape()
                    raise self.error(f"'{spec.name}' is missing; pass it with shape {shape}")
            elif tensor.dim() != len(spec.shape):
                raise self._wrong_shape(spec, tensor, "")
            else:
                for name, size in zip(spec.shape, tensor.shape, strict=True):
                    if name[0].isalpha() and "(" not in name:
                        dimensions.setdefault(name, size)
        if packing := self.packing:
            offsets = given.get(packing.offsets)
            count = dimensions[packing.batch] if offsets is None else offsets.shape[0] - 1
            dimensions[packing.count] = count
        for name, formula in self.derived.items():
            dimensions[name] = evaluate(formula, dimensions)
        dtypes = {name: tensor.dtype for name, tensor in given.items()}
        for spec, produced in zip(self.outputs, self.produced(given, save, declined), strict=True):
            if produced:
                dtypes[spec.name] = spec.allowed_dtypes(dtypes)[0]
        return Binding(dimensions, dtypes)

    def check(self, given: Mapping[str, Tensor], binding: Binding) -> None:
        """Refuses sizes, shapes and types that do not fit."""
        self._check_dimensions(binding.dimensions, given)
        for spec in self.inputs:
            if (tensor := given.get(spec.name)) is None:
                continue
            sizes = spec.sizes(binding.dimensions)
            if tensor.shape != sizes:
                raise self._wrong_shape(spec, tensor, f" = {list(sizes)}")
            allowed = spec.allowed_dtypes(binding.dtypes)
            if tensor.dtype not in allowed:
                choices = " or ".join(map(str, allowed))
                reason = f", as '{spec.dtype_of}' is {allowed[0]}" if spec.dtype_of else ""
                raise self.error(f"'{spec.name}' is {tensor.dtype} but must be {choices}{reason}")

    def check_offsets(self, packing: Packing, offsets: list[int], time: int) -> None:
        faults = [f"starts at {offsets[0]}"] if offsets[0] != 0 else []
        for index, (before, after) in enumerate(pairwise(offsets), 1):
            if after < before:
                faults.append(f"falls from {before} to {after} at index {index}")
                break
        if offsets[-1] != time:
            faults.append(f"ends at {offsets[-1]}")
        if faults:
            rule = f"it must rise from 0 to {packing.time} = {time}"
            raise self.error(f"'{packing.offsets}' {faults[0]}; {rule}")

    def error(self, message: str) -> ValueError:
        return ValueError(f"{self.name}: {message}")

    def _check_dimensions(self, dimensions: Dimensions, given: Collection[str]) -> None:
        if (packing := self.packing) and packing.offsets in given:
            if dimensions[packing.batch] != 1:
                raise self.error(
                    f"with '{packing.offsets}', {packing.batch} must be 1, not "
                    f"{dimensions[packing.batch]}; join the sequences along {packing.time}"
                )
            if dimensions[packing.count] < 0:
                raise self.error(
                    f"'{packing.offsets}' is empty; it must rise from 0 to {packing.time}"
                )
        for name, size in dimensions.items():
            limit = self._limits.get(name, _MAX_DIMENSION)
            if size > limit:
                raise self.error(
                    f"{name} is {size}, over the limit of {limit}; split the input along {name}"
                )
            if size == 0 and name in self.fixed:
                raise self.error(f"{name} is 0; it must be at least 1")
        for divisor, dividend in self._divides:
            if dimensions[divisor] == 0 or dimensions[dividend] % dimensions[divisor]:
                raise self.error(
                    f"{divisor} is {dimensions[divisor]} but must divide "
                    f"{dividend} = {dimensions[dividend]}"
                )

    def _wrong_shape(self, spec: TensorSpec, tensor: Tensor, values: str) -> ValueError:
        wanted = spec.describe_shape() + values
        return self.error(f"'{spec.name}' has shape {list(tensor.shape)} but must be {wanted}")
