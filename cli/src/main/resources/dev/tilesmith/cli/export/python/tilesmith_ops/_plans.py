"""The files of this package: finds the plan for a call, or the command that would export one."""

import hashlib
import json
import shlex
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

import torch

from ._expressions import evaluate
from ._signature import DTYPE_NAMES, Binding, Signature

Plan = Mapping[str, Any]

FOLDER = Path(__file__).parent
_FORMAT = 1

# A plan may be very slow far above the sizes that it won at, as decoding is for long inputs.
_MOST_DOUBLINGS = 4


class NotExportedError(RuntimeError):
    """The package has no kernels for a call. The message has the command that adds them."""


def read(file: Path) -> Any:
    """The content of a signature file, or the list of plans in a variant's file."""
    content = json.loads(file.read_bytes())
    for part in content if isinstance(content, list) else [content]:
        if part["format"] != _FORMAT:
            raise RuntimeError(f"{file} has format {part['format']}; export to a new folder")
    return content


def find(
    operator: str,
    signature: Signature,
    binding: Binding,
    options: Collection[str],
    architecture: str,
) -> Plan:
    variant = [
        architecture,
        signature.name,
        *(f"{name}={binding.dimensions[name]}" for name in sorted(signature.fixed)),
        *(f"{name}:{DTYPE_NAMES[dtype]}" for name, dtype in sorted(binding.dtypes.items())),
        *sorted(options),
    ]
    try:
        plans = _plans(" ".join(variant))
    except FileNotFoundError:
        source = shlex.quote(_source_folder())
        shape = _shape(signature, binding, options)
        raise NotExportedError(
            f"{signature.name} was not exported for this call; run: tilesmith generate {operator} "
            f"--shape {shape} --arch {architecture} --target torch --out {source} "
            f"&& pip install {source}"
        ) from None
    sizes = {name: evaluate(s, binding.dimensions) for name, s in signature.size_classes.items()}
    return _widest(nearest(plans, sizes), binding.dimensions)


@cache
def _plans(variant: str) -> list[Plan]:
    digest = hashlib.sha256(variant.encode()).hexdigest()[:20]
    return list(read(FOLDER / "plans" / f"{digest}.json"))


def nearest(plans: list[Plan], sizes: Mapping[str, int]) -> Plan:
    """The plan that won at the closest sizes, in powers of two; without one, the first."""
    candidates = []
    for index, plan in enumerate(plans):
        for tuned in plan.get("tuned_for", ()):
            steps = [_doublings(size) - _doublings(tuned[name]) for name, size in sizes.items()]
            if all(step <= _MOST_DOUBLINGS for step in steps):
                candidates.append((sum(map(abs, steps)), index))
    return plans[min(candidates)[1] if candidates else 0]


def _widest(plan: Plan, dimensions: Mapping[str, int]) -> Plan:
    """The plan with the launches that need aligned rows, if it has any and the sizes suit them."""
    aligned = plan.get("aligned_launches")
    suits = aligned and all(
        evaluate(plan["tensors"][name]["shape"][-1], dimensions) % vector == 0
        for launch in aligned
        for name, vector in launch["vector"].items()
        if vector > 1
    )
    return {**plan, "launches": aligned} if suits else plan


def _doublings(size: int) -> int:
    return max(size - 1, 0).bit_length()


def _shape(signature: Signature, binding: Binding, options: Collection[str]) -> str:
    """A call in the words of ``--shape``."""
    packing = signature.packing
    count = packing.count if packing else None
    given = [spec for spec in signature.inputs if spec.name in binding.dtypes]
    head_counts = {f"H{spec.name}": f"heads.{spec.name}" for spec in given}
    fields = [
        f"{head_counts.get(name, name)}={max(size, 1)}"
        for name, size in binding.dimensions.items()
        if name != count and not name.endswith("?")
    ]
    usual = next((t for spec in given if (t := binding.dtypes[spec.name]).is_floating_point), None)
    fields += [f"dtype={DTYPE_NAMES[usual]}"] if usual else []
    optional = []
    for spec in given:
        dtype = binding.dtypes[spec.name]
        if spec.optional and spec.shape[:1] == [count]:
            if dtype != torch.float32:
                fields += ["state", f"dtypes.{spec.name}={DTYPE_NAMES[dtype]}"]
        elif not (packing and spec.name == packing.offsets):
            optional += [spec.name] if spec.optional else []
            fields += [f"dtypes.{spec.name}={DTYPE_NAMES[dtype]}"] if dtype != usual else []
    fields += ["with=" + "+".join(optional)] if optional else []
    fields += [f"options.{flag}" for flag in signature.flags if flag in options]
    return ",".join(dict.fromkeys(fields))


def _source_folder() -> str:
    """Where this package was exported to, as far as that is known."""
    if (FOLDER.parent / ".tilesmith-export").exists():
        return str(FOLDER.parent)
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution(FOLDER.name).read_text("direct_url.json") or "{}")
        if "dir_info" in origin:
            return unquote(urlparse(origin["url"]).path)
    return "DIR"
