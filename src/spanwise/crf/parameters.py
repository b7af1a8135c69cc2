"""Parameters that start sane inside a Hugging Face `PreTrainedModel`.

`from_pretrained` builds a model on the meta device, and gives each parameter that the checkpoint
lacks new memory with `torch.empty_like`. It then fills only those of the layers that it knows.
"""

from typing import Any

import torch
from torch import nn


class _ZeroWhenAllocated(nn.Parameter):
    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        chosen = torch.zeros_like if func is torch.empty_like else func
        return nn.Parameter.__torch_function__(chosen, types, args, kwargs or {})


def zero_when_allocated(module: nn.Module) -> None:
    """Make those of its own parameters that have no memory yet start at 0, unless loaded."""
    for name, parameter in list(module.named_parameters(recurse=False)):
        if parameter.is_meta:
            setattr(module, name, _ZeroWhenAllocated(parameter.data))
