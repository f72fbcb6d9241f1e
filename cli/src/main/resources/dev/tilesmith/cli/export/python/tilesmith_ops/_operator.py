"""
Joins a forward and a backward program for autograd, and registers both as custom operators.

They are wired by name: an input of the backward program is the forward's input or output of that
name, or else ``d`` + a result's name, its gradient. The gradient of an input is named likewise.
"""

import keyword
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _plans
from ._program import Options, Program, Tensors, output_types
from ._signature import Signature

_NAMESPACE = "tilesmith"
_PLAIN = (Tensor, torch.nn.Parameter)


class Operator:
    """Called with tensors, scalars and flags by name. Returns the forward program's results."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.name: str = data["operator"]
        signatures = [Signature(data[key]) for key in ("forward", "backward") if key in data]
        scalars = list(dict.fromkeys(name for each in signatures for name in each.scalars))
        flags = list(dict.fromkeys(name for each in signatures for name in each.flags))
        forward, backward = signatures[0], signatures[-1]
        flags += forward.switches
        self._forward = _Pass(self.name, forward, scalars, flags, check_offsets=True)
        self._tensor_names = [_identifier(spec.name) for spec in forward.inputs]
        self._option_defaults: dict[str, bool | None] = {
            _identifier(name): name in forward.switches if name in flags else None
            for name in scalars + flags
        }
        self._names = frozenset([*self._tensor_names, *self._option_defaults])
        self._result_count = len(forward.results)
        self._differentiable = len(signatures) > 1
        if not self._differentiable:
            return
        self._backward = _Pass(self.name, backward, scalars, flags, check_offsets=False)
        known = [spec.name for spec in forward.inputs + forward.outputs]
        self._kept = [known.index(spec.name) for spec in backward.inputs if spec.name in known]
        sources = [known[index] for index in self._kept] + [f"d{s.name}" for s in forward.results]
        self._sources = [sources.index(spec.name) for spec in backward.inputs]
        required = {spec.name for spec in backward.inputs if not spec.optional}
        self._needs_gradient = [f"d{spec.name}" in required for spec in forward.results]
        gradients = {spec.name: index for index, spec in enumerate(backward.outputs)}
        self._gradients = [gradients.get(f"d{spec.name}") for spec in forward.inputs]
        self._forward.op.register_autograd(self._op_backward, setup_context=self._op_setup)

    def __call__(self, **arguments: Any) -> Sequence[Any]:
        if not self._names.issuperset(arguments):
            unknown = min(name for name in arguments if name not in self._names)
            raise TypeError(f"{self.name} takes no '{unknown}'; use {sorted(self._names)}")
        tensors = [arguments.get(name) for name in self._tensor_names]
        options = [arguments.get(name, default) for name, default in self._option_defaults.items()]
        direct = not _is_traced()
        tracked = forward_ad._current_level >= 0  # So that autograd refuses a tangent.
        for tensor in tensors:
            if tensor is not None:
                if type(tensor) not in _PLAIN:
                    direct = False
                    if not isinstance(tensor, Tensor):
                        raise TypeError(f"{self.name} takes tensors, not a {type(tensor).__name__}")
                tracked = tracked or tensor.requires_grad
        save = tracked and torch.is_grad_enabled()
        if not direct or (save and not self._differentiable):
            outputs = self._forward.dispatch(tensors, options, save)
        elif save:
            outputs = _apply_eagerly(self, options, *tensors)
        else:
            outputs = self._forward.program.run(tensors, options, False, True)
        return outputs[: self._result_count]

    def run_saving(self, ctx: Any, tensors: Tensors, options: Options) -> Tensors:
        outputs = self._forward.program.run(tensors, options, True, True)
        self._remember(ctx, tensors, options, outputs)
        return tuple(outputs[: self._result_count])

    def gradients(self, ctx: Any, incoming: Tensors) -> list[Tensor | None]:
        """The gradient of each input, from that of each result."""
        sources = list(ctx.saved_tensors)
        for gradient, zeros in zip(incoming, ctx.zeros, strict=True):
            if gradient is None and zeros is not None:
                sources.append(torch.zeros(zeros[0], dtype=zeros[1], device=zeros[2]))
            else:
                sources.append(gradient)
        tensors = [sources[index] for index in self._sources]
        # The custom operator has no derivative, so a second one fails instead of being zero.
        if (
            torch.is_grad_enabled()
            or _is_traced()
            or any(tensor is not None and type(tensor) not in _PLAIN for tensor in tensors)
        ):
            outputs = self._backward.dispatch(tensors, ctx.options, False)
        else:
            outputs = self._backward.program.run(tensors, ctx.options, False, False)
        return [None if index is None else outputs[index] for index in self._gradients]

    def _remember(self, ctx: Any, tensors: Tensors, options: Options, outputs: Tensors) -> None:
        known = [*tensors, *outputs]
        ctx.save_for_backward(*[known[index] for index in self._kept])
        ctx.set_materialize_grads(False)
        ctx.options = options
        ctx.zeros = [
            (result.shape, result.dtype, result.device) if needed and result is not None else None
            for result, needed in zip(outputs, self._needs_gradient, strict=False)
        ]

    def _op_setup(self, ctx: Any, inputs: Sequence[Any], output: list[Tensor]) -> None:
        tensors, options, save = self._forward.split(inputs)
        if not save:
            raise ValueError(f"{self.name}: a call that needs gradients must have save=True")
        ctx.produced = self._forward.produced(tensors, options, save)
        outputs = _spread(output, ctx.produced)
        ctx.mark_non_differentiable(*[t for t in outputs[self._result_count :] if t is not None])
        self._remember(ctx, tensors, options, outputs)

    def _op_backward(self, ctx: Any, incoming: Tensors) -> tuple[Tensor | None, ...]:
        gradients = self.gradients(ctx, _spread(incoming, ctx.produced)[: self._result_count])
        return (*gradients, *[None] * len(ctx.options), None)


class _Eager(torch.autograd.Function):
    """Autograd without the dispatcher, which would cost more than all the rest of a call."""

    @staticmethod
    def forward(ctx: Any, operator: Operator, options: Options, *tensors: Tensor | None) -> Tensors:
        ctx.operator = operator
        return operator.run_saving(ctx, tensors, options)

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor | None) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.operator.gradients(ctx, incoming)


_apply_eagerly: Callable[..., Any] = _Eager.apply


class _Pass:
    """A program as the custom operator ``(inputs..., scalars..., flags..., save) -> outputs``."""

    def __init__(
        self,
        operator: str,
        signature: Signature,
        scalars: list[str],
        flags: list[str],
        check_offsets: bool,
    ) -> None:
        self.program = Program(operator, signature, scalars + flags)
        self._check_offsets = check_offsets
        parameters = [
            *(f"Tensor? {_identifier(spec.name)}" for spec in signature.inputs),
            *(f"float? {_identifier(name)}" for name in scalars),
            *(f"bool {_identifier(name)}" for name in flags),
            "bool save",
        ]
        self.op = torch.library.custom_op(
            f"{_NAMESPACE}::{_identifier(signature.name)}",
            self._run,
            mutates_args=(),
            schema=f"({', '.join(parameters)}) -> Tensor[]",
        )
        self.op.register_fake(self._fake)

    def dispatch(self, tensors: Tensors, options: Options, save: bool) -> list[Tensor | None]:
        """As `Program.run`, but where tracers and tensor subclasses see it."""
        return _spread(self.op(*tensors, *options, save), self.produced(tensors, options, save))

    def produced(self, tensors: Tensors, options: Options, save: bool) -> list[bool]:
        program = self.program
        return program.signature.produced(program.named(tensors), save, program.declined(options))

    def split(self, arguments: Sequence[Any]) -> tuple[Tensors, Options, bool]:
        count = len(self.program.signature.inputs)
        return arguments[:count], arguments[count:-1], arguments[-1]

    def _run(self, *arguments: Any) -> list[Tensor]:
        outputs = self.program.run(*self.split(arguments), self._check_offsets)
        return [output for output in outputs if output is not None]

    def _fake(self, *arguments: Any) -> list[Tensor]:
        tensors, options, save = self.split(arguments)
        signature, given = self.program.signature, self.program.named(tensors)
        binding = signature.bind(given, save, self.program.declined(options))
        outputs = filter(None, output_types(signature, binding))
        first = next(iter(given.values()))
        return [first.new_empty(shape, dtype=dtype) for shape, dtype in outputs]


def _is_traced() -> bool:
    """Whether something records or replaces operators, and so would miss a direct launch."""
    return (
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack() > 0
        or torch._C._get_tracing_state() is not None
    )


def _spread(values: Tensors, present: Sequence[bool]) -> list[Tensor | None]:
    remaining = iter(values)
    return [next(remaining) if there else None for there in present]


def _identifier(name: str) -> str:
    """A name as a parameter. The custom operators have ``save`` for themselves."""
    return name + "_" if keyword.iskeyword(name) or name == "save" else re.sub(r"\W", "_", name)


OPERATORS = {
    operator.name: operator
    for operator in map(Operator, map(_plans.read, sorted(_plans.FOLDER.glob("operators/*.json"))))
}
