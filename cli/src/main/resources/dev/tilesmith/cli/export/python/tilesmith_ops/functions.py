"""
The operators under the names and signatures of flash-linear-attention and XMA.

Gates are natural logarithms. ``cu_seqlens``, also spelled ``offsets``, packs N sequences along T
in a batch of one; without it, N = B. Final states are float32, and computed only on request.
"""

from typing import Any

from torch import Tensor

from ._operator import OPERATORS, Operator

_HGRN, _GLA, _IPLR, _DPLR, _M2RNN = (
    OPERATORS[name] for name in ("hgrn", "gla", "iplr", "dplr", "m2rnn")
)


def chunk_hgrn(
    x: Tensor,
    g: Tensor,
    initial_state: Tensor | None = None,
    output_final_state: bool = False,
    cu_seqlens: Tensor | None = None,
    *,
    offsets: Tensor | None = None,
) -> tuple[Tensor, Tensor | None]:
    """``h = exp(g) h + x`` and ``o = h``, for x and g of [B, T, D] and a state of [N, D]."""
    o, ht = _HGRN(
        x=x,
        g=g,
        h0=initial_state,
        cu_seqlens=_either(cu_seqlens, offsets),
        produce_ht=bool(output_final_state),
    )
    return o, ht


def fused_recurrent(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor | None = None,
    gk: Tensor | None = None,
    gv: Tensor | None = None,
    scale: float | None = None,
    initial_state: Tensor | None = None,
    output_final_state: bool = False,
    reverse: bool = False,
    offsets: Tensor | None = None,
    head_first: bool = False,
    *,
    cu_seqlens: Tensor | None = None,
) -> tuple[Tensor, Tensor | None]:
    """
    ``S = exp(g + gk + gv) S + k v^T`` and ``o = scale q^T S``.

    q, k and gk are [B, T, H, K], v and gv [B, T, H, V], g [B, T, H] and the state [N, H, K, V].
    """
    return _with_heads(
        _GLA,
        {"q": q, "k": k, "v": v, "g": g, "gk": gk, "gv": gv},
        head_first,
        h0=initial_state,
        cu_seqlens=_either(cu_seqlens, offsets),
        scale=scale,
        reverse=bool(reverse),
        produce_ht=bool(output_final_state),
    )


def fused_recurrent_iplr_delta_rule(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    a: Tensor,
    b: Tensor,
    scale: float | None = None,
    initial_state: Tensor | None = None,
    output_final_state: bool = False,
    offsets: Tensor | None = None,
    head_first: bool = False,
    *,
    cu_seqlens: Tensor | None = None,
) -> tuple[Tensor, Tensor | None]:
    """
    ``S = S + b (a^T S) + k v^T`` and ``o = scale q^T S``.

    q, k, a and b are [B, T, H, K], v is [B, T, H, V] and the state [N, H, K, V].
    """
    return _with_heads(
        _IPLR,
        {"q": q, "k": k, "v": v, "a": a, "b": b},
        head_first,
        h0=initial_state,
        cu_seqlens=_either(cu_seqlens, offsets),
        scale=scale,
        produce_ht=bool(output_final_state),
    )


def chunk_dplr_delta_rule(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    a: Tensor,
    b: Tensor,
    gk: Tensor,
    scale: float | None = None,
    initial_state: Tensor | None = None,
    output_final_state: bool = False,
    cu_seqlens: Tensor | None = None,
    head_first: bool = False,
    *,
    offsets: Tensor | None = None,
    cu_seqlens_cpu: Tensor | None = None,
    safe_gate: bool = False,
    chunk_size: int | None = None,
    disable_recompute: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """
    ``S = exp(gk) S + b (a^T S) + k v^T`` and ``o = scale q^T S``.

    q, k, a, b and gk are [B, T, H, K], v is [B, T, H, V] and the state [N, H, K, V]. The last four
    parameters only tune flash-linear-attention's kernels, and are ignored.
    """
    if isinstance(head_first, Tensor):
        raise TypeError("head_first is a tensor; pass cu_seqlens_cpu by name")
    return _with_heads(
        _DPLR,
        {"q": q, "k": k, "v": v, "a": a, "b": b, "gk": gk},
        head_first,
        h0=initial_state,
        cu_seqlens=_either(cu_seqlens, offsets),
        scale=scale,
        produce_ht=bool(output_final_state),
    )


def m2rnn(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    weight: Tensor,
    forget_input: Tensor,
    input_state: Tensor | None = None,
    gradient_clipping: float | None = None,
    cu_seqlens: Tensor | None = None,
    max_seqlen: Tensor | int | None = None,
    *,
    kernel_backend: object = None,
    offsets: Tensor | None = None,
    output_final_state: bool = True,
) -> tuple[Tensor, Tensor | None]:
    """
    ``z = tanh(h w + k v^T)``, ``h = f h + (1 - f) z`` and ``o = q^T h``.

    query and key are [B, T, heads, K], value is [B, T, heads, V], weight [heads, V, V],
    forget_input [B, T, heads] and the state [N, H, K, V], where H is the most heads that an input
    has. Packed inputs may lack the batch axis. max_seqlen and kernel_backend are ignored.
    """
    cu_seqlens = _either(cu_seqlens, offsets)
    lacks_batch = cu_seqlens is not None and query.dim() == 3
    if lacks_batch:
        query, key, value, forget_input = query[None], key[None], value[None], forget_input[None]
    o, ht = _M2RNN(
        q=query,
        k=key,
        v=value,
        w=weight,
        f=forget_input,
        h0=input_state,
        cu_seqlens=cu_seqlens,
        gradient_clipping=None if gradient_clipping is None else abs(gradient_clipping),
        produce_ht=bool(output_final_state),
    )
    return o.squeeze(0) if lacks_batch else o, ht


def _with_heads(
    operator: Operator, over_time: dict[str, Tensor | None], head_first: bool, **others: Any
) -> tuple[Tensor, Tensor | None]:
    """Kernels take [B, T, H, *], of which [B, H, T, *] is a view."""
    if head_first:
        over_time = {n: None if t is None else t.transpose(1, 2) for n, t in over_time.items()}
    o, ht = operator(**over_time, **others)
    return o.transpose(1, 2) if head_first else o, ht


def _either(cu_seqlens: Tensor | None, offsets: Tensor | None) -> Tensor | None:
    if cu_seqlens is not None and offsets is not None:
        raise TypeError("cu_seqlens and offsets are two names for one tensor; pass only one")
    return offsets if cu_seqlens is None else cu_seqlens
