"""GPU kernels exported by Tilesmith, as PyTorch operators."""

from ._operator import OPERATORS as operators
from ._plans import NotExportedError
from .functions import (
    chunk_dplr_delta_rule,
    chunk_hgrn,
    fused_recurrent,
    fused_recurrent_iplr_delta_rule,
    m2rnn,
)

__all__ = [
    "NotExportedError",
    "chunk_dplr_delta_rule",
    "chunk_hgrn",
    "fused_recurrent",
    "fused_recurrent_iplr_delta_rule",
    "m2rnn",
    "operators",
]
