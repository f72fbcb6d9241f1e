"""Exports and imports a small package, and compares its functions with plain recurrences."""

import json
import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import simulation
import torch

GPU = torch.cuda.is_available()
DEVICE = "cuda" if GPU else "cpu"
ARCH = "sm_{}{}".format(*torch.cuda.get_device_capability()) if GPU else "sm_90a"

_CLASSPATH = os.environ.get("TILESMITH_TEST_CLASSPATH")
_JAVA = [f"{os.environ.get('JAVA_HOME')}/bin/java", "--enable-native-access=ALL-UNNAMED"]
_JAVA += ["-cp", _CLASSPATH]
_TILESMITH = [*_JAVA, "dev.tilesmith.cli.Main"] if _CLASSPATH else ["tilesmith"]

_HEADS = {"H": 2, "K": 16, "V": 32}
_EXACT_CASES = [
    {"op": "gla", "lengths": [1], **_HEADS, "gates": ["g", "gk"], "state": True}
    | {"options": {"reverse": True, "scale": 1}, "dtypes": {"cu_seqlens": "I32", "g": "F32"}},
    {"op": "iplr", "B": 1, "T": 1, **_HEADS, "dtype": "F16"},
    {"op": "dplr", "B": 1, "T": 1, **_HEADS, "state": True},
    {"op": "dplr", "B": 1, "T": 1, **_HEADS, "state": True, "backward": False},
    {"op": "m2rnn", "lengths": [1], **_HEADS, "heads": {"q": 1}, "dtype": "F32", "state": True}
    | {"options": {"gradient-clipping": 1}},
    {"op": "matmul", "M": 1, "N": 1, "K": 1, "dtype": "F32"},
    {"op": "softmax", "M": 1, "N": 37, "dtype": "F32"},
]
_TOLERANCE = {torch.float32: 2e-4, torch.float16: 8e-3, torch.bfloat16: 1.5e-2}


def tilesmith(*arguments):
    subprocess.run([*_TILESMITH, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def _export(folder):
    package, suite = folder / "my package", folder / "suite.jsonl"
    suite.write_text("\n".join(map(json.dumps, _EXACT_CASES)))
    options = ["--target", "torch", "--arch", ARCH, "--out", package]
    tilesmith("generate", "--suite", suite, "--exact", *options)
    tilesmith("generate", "hgrn", "--shape", "B=1,T=1,D=24", *options)
    sys.path.insert(0, str(package))
    return __import__("tilesmith_ops") if GPU else simulation.install(_JAVA)


_folder = tempfile.TemporaryDirectory()
ops = _export(Path(_folder.name))


def normal(*shape, dtype=torch.bfloat16, times=1.0):
    return (torch.randn(shape, device=DEVICE) * times).to(dtype).requires_grad_()


def gate(*shape, dtype=torch.bfloat16):
    return (-torch.rand(shape, device=DEVICE)).to(dtype).requires_grad_()


def state(*shape):
    return normal(*shape, dtype=torch.float32)


def offsets(*values, dtype=torch.int64):
    return torch.tensor(values, dtype=dtype, device=DEVICE)


def recurrence(step, inputs, h0, cu_seqlens=None, reverse=False):
    """Applies ``step(h, *inputs at t) -> (o, h)`` to each sequence, in float64."""
    batch, time = inputs[0].shape[:2]
    spans = (
        [(0, range(*span)) for span in pairwise(cu_seqlens.tolist())]
        if cu_seqlens is not None
        else [(b, range(time)) for b in range(batch)]
    )
    inputs = [each.double() for each in inputs]
    outputs, states = {}, []
    for h, (b, steps) in zip(h0.double(), spans, strict=True):
        for t in reversed(steps) if reverse else steps:
            outputs[b, t], h = step(h, *(each[b, t] for each in inputs))
        states.append(h)
    o = torch.stack([outputs[place] for place in sorted(outputs)]).unflatten(0, (batch, time))
    return o, torch.stack(states)


def hgrn(x, g, h0=None, cu_seqlens=None):
    count = len(x) if cu_seqlens is None else len(cu_seqlens) - 1
    h0 = x.new_zeros(count, x.shape[-1]) if h0 is None else h0
    return recurrence(lambda h, x, g: (g.exp() * h + x,) * 2, [x, g], h0, cu_seqlens)


def dplr(q, k, v, a, b, gk, h0, scale, **options):
    def step(h, q, k, v, a, b, gk):
        h = gk.exp()[..., None] * h + b[..., None] * (a[:, None] @ h) + k[..., None] * v[:, None]
        return scale * (q[:, None] @ h)[:, 0], h

    return recurrence(step, [q, k, v, a, b, gk], h0, **options)


def m2rnn(q, k, v, w, f, h0, clip, cu_seqlens):
    def step(h, q, k, v, f):
        z = torch.tanh(h @ w.double() + k[..., None] * v[:, None])
        h = f[:, None, None] * h + (1 - f[:, None, None]) * z
        h.register_hook(lambda gradient: gradient.clamp(-clip, clip))
        return (q[:, None] @ h)[:, 0], h

    return recurrence(step, [q, k, v, f], h0, cu_seqlens)


def assert_agree(got, want, leaves=(), dtype=torch.bfloat16):
    """Compares results, and the gradients that the same random ones give the leaves."""
    pairs = list(zip(got, want, strict=True))
    if leaves:
        incoming = [torch.randn_like(result) for result in got]
        wide = [each.to(result.dtype) for each, result in zip(incoming, want, strict=True)]
        gradients = (
            torch.autograd.grad(got, leaves, incoming),
            torch.autograd.grad(want, leaves, wide),
        )
        pairs += zip(*gradients, strict=True)
    for index, (ours, theirs) in enumerate(pairs):
        assert ours.shape == theirs.shape, f"result {index} has shape {ours.shape}"
        error = (ours.double() - theirs).norm() / theirs.double().norm()
        assert error <= _TOLERANCE[dtype], f"result {index} is off by {error}"
