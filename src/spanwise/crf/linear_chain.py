"""`CRF`: a linear-chain CRF with the arguments, results and `state_dict` of pytorch-crf's."""

from itertools import pairwise
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn

from spanwise.crf.arguments import cast, check_floats
from spanwise.crf.chains import KernelChain, TorchChain, chain_of
from spanwise.crf.parameters import zero_when_allocated
from spanwise.crf.positions import Positions
from spanwise.crf.tag_scheme import TagNames, TagScheme
from spanwise.crf.torch_compile import eager

Reduction = Literal["none", "sum", "mean", "token_mean"]


class CRF(nn.Module):
    """A linear-chain CRF over the scores that your network gives to each tag at each position.

    `emissions` is [N, B, num_tags], and `tags` and `mask` are [N, B]. A position where `mask` is
    0 is left out of its sequence, wherever it lies, and its emissions and tag may be anything.

    Args:
        num_tags: The number of tags.
        batch_first: Whether tensors are [B, N, ...] instead.
        tag_names: The tags' names, such as `["O", "B-PER", "I-PER"]` or a Hugging Face `id2label`.
            With them, ill-formed sequences have no probability and are never decoded.
    """

    def __init__(
        self, num_tags: int, batch_first: bool = False, *, tag_names: TagNames | None = None
    ) -> None:
        super().__init__()
        if num_tags < 1:
            raise ValueError(f"num_tags must be at least 1, but is {num_tags}")
        if tag_names is not None and len(tag_names) != num_tags:
            raise ValueError(f"tag_names has {len(tag_names)} names, but num_tags is {num_tags}")
        self.num_tags, self.batch_first = num_tags, batch_first
        self._scheme = None if tag_names is None else TagScheme(tag_names)
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self.reset_parameters()
        zero_when_allocated(self)

    def reset_parameters(self) -> None:
        """Draw each transition score uniformly from -0.1 to 0.1."""
        for parameter in self.start_transitions, self.end_transitions, self.transitions:
            nn.init.uniform_(parameter, -0.1, 0.1)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    @eager
    def forward(
        self,
        emissions: Tensor,
        tags: Tensor,
        mask: Tensor | None = None,
        reduction: Reduction = "sum",
    ) -> Tensor:
        """The log-likelihood of `tags`. Negate it for a loss.

        `reduction` is "none" for one number an item, "sum", "mean" over the items, or
        "token_mean" over the positions that count.
        """
        if reduction not in get_args(Reduction):
            choices = ", ".join(get_args(Reduction))
            raise ValueError(f"reduction must be one of {choices}, but is {reduction!r}")
        chain, positions = self._chain(emissions, mask, tags)
        gold = positions.read_tags(self._swapped(tags), self.num_tags)
        if self._scheme is not None:
            self._scheme.check(gold, positions)
        each = chain.log_likelihood(gold)
        if reduction == "token_mean":
            return each.sum() / max(len(gold), 1)
        return each if reduction == "none" else each.sum() if reduction == "sum" else each.mean()

    @eager
    @torch.no_grad()
    def decode(
        self, emissions: Tensor, mask: Tensor | None = None, *, pad_tag: int | None = None
    ) -> list[list[int]]:
        """Each item's likeliest tags, one for each position that counts.

        With `pad_tag`, each list has all N positions, and that tag at those that are masked.
        """
        chain, positions = self._chain(emissions, mask)
        if pad_tag is not None:
            return positions.placed_tags(chain.best_tags(), pad_tag).tolist()
        tags, bounds = chain.best_tags().tolist(), [0, *positions.lengths.cumsum().tolist()]
        return [tags[start:end] for start, end in pairwise(bounds)]

    @eager
    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """The probability of each tag, in the shape of `emissions`; 0 at a masked position."""
        chain, positions = self._chain(emissions, mask)
        return self._swapped(positions.unpack(chain.marginals()))

    def _swapped(self, tensor: Tensor) -> Tensor:
        """Go between the caller's order of axes and the batch first."""
        return tensor if self.batch_first else tensor.transpose(0, 1)

    def _chain(
        self, emissions: Tensor, mask: Tensor | None, tags: Tensor | None = None
    ) -> tuple[KernelChain | TorchChain, Positions]:
        self._check(emissions, mask=mask, tags=tags)
        dtype = torch.promote_types(emissions.dtype, self.transitions.dtype)
        scores = cast(self._swapped(emissions), torch.promote_types(dtype, torch.float32))
        positions = Positions.read(None, None if mask is None else self._swapped(mask), scores)
        edges = self.start_transitions[None], self.end_transitions[None]
        steps = torch.cat([self.transitions, *edges])
        if (scheme := self._scheme) is not None:
            legal = np.vstack([scheme.may_follow, scheme.may_open, scheme.may_close])
            steps = steps.where(torch.as_tensor(legal, device=steps.device), -torch.inf)
        return chain_of(positions.pack(scores), steps, positions), positions

    def _check(self, emissions: Tensor, **others: Tensor | None) -> None:
        check_floats("emissions", emissions)
        if emissions.ndim != 3 or emissions.shape[2] != self.num_tags:
            axes = "batch, length" if self.batch_first else "length, batch"
            raise ValueError(
                f"emissions must have the shape [{axes}, {self.num_tags}], "
                f"but has {list(emissions.shape)}"
            )
        for name, other in others.items():
            if other is not None and other.shape != emissions.shape[:2]:
                raise ValueError(
                    f"{name} must have the shape {list(emissions.shape[:2])} to match emissions, "
                    f"but has {list(other.shape)}"
                )
