"""From the weights that an export stores to the layout in which the kernels read them."""

from typing import Any

import numpy as np

from spanwise.architecture import WINDOW, Architecture
from spanwise.backends.compiled import heads
from spanwise.backends.compiled.encoder import Encoder, Lstms, Table, Words
from spanwise.backends.compiled.heads import Endpoints, Roles
from spanwise.backends.compiled.products import INTEGERS_ARE_FASTER, Linear, aligned, padded
from spanwise.jit.arrays import Arrays, Singles
from spanwise.storage.compact_weights import HEAD_WORDS, SCALES, UNITS, WORDS

_ENDPOINTS = "head.features.endpoints"


def suits_kernels(architecture: Architecture) -> bool:
    """Whether the compiled network can run a model."""
    features = getattr(architecture.head, "span_features", [])
    is_flat = architecture.head.kind != "joint" and features in ([], ["endpoints"])
    return architecture.encoder.kind == "compact" and is_flat


class Packing:
    """The parts of one network. If its tables are in int8, its layers work in integers."""

    def __init__(self, weights: Arrays, architecture: Architecture) -> None:
        self._weights, self._architecture = weights, architecture
        self._in_integers = INTEGERS_ARE_FASTER and weights[UNITS].dtype == np.int8
        self._size = weights[UNITS].shape[1]
        self.kinds = len(weights.get("head.gate.tag.bias", ())) // 3
        self.transitions = weights.get("head.transitions")
        self.endpoints = self._endpoints() if f"{_ENDPOINTS}.product.weight" in weights else None
        readout, widths = self._unit_scores()
        self.roles = None if widths is None else Roles(3 * self.kinds, aligned(padded(widths)))
        self.encoder = self._encoder(readout)
        self.columns = len(weights.get("head.label.bias", [0])) if widths is None else len(widths.T)

    def _encoder(self, unit_scores: Singles) -> Encoder:
        spec: Any = self._architecture.encoder
        layers = [f"encoder.layers.{at}" for at in range(len(spec.dilations))]
        norms = [*(f"{layer}.norm" for layer in layers), "encoder.norm"]
        stacked = [[self._weights[f"{n}.{part}"] for part in ("weight", "bias")] for n in norms]
        mixes = np.array([self._affine(f"{layer}.mix") for layer in layers])
        if self.kinds:
            unit_scores = np.concatenate([self._affine("head.gate.tag"), unit_scores])
        return Encoder(
            size=self._size,
            units=self._table(UNITS),
            words=self._words() if WORDS in self._weights else None,
            norms=aligned(padded(np.array(stacked))),
            mixes=self._linear(mixes, np.split(mixes[..., :-1], 3, axis=-1)),
            dilations=np.array(spec.dilations),
            margin=max(spec.dilations),
            lstms=self._lstms() if "encoder.lstms.0.bias_ih_l0" in self._weights else None,
            readout=self._linear(unit_scores),
        )

    def _words(self) -> Words:
        sides = self._affine("encoder.word_edges").reshape(2, self._size, -1)
        edges = self._linear(np.zeros_like(sides[0]), list(sides[..., :-1]))
        return Words(self._table(WORDS), edges, aligned(padded(sides[..., -1])))

    def _lstms(self) -> Lstms:
        def stack(source: str) -> Linear:
            names = [f"encoder.lstms.{at}.{{}}_{source}_l0" for at in range(2)]
            parts = [[self._weights[n.format(part)] for part in ("weight", "bias")] for n in names]
            both = np.array([np.column_stack(each) for each in parts])
            gates = padded(both.reshape(2, 4, self._size // 2, -1).swapaxes(2, 3)).swapaxes(2, 3)
            return self._linear(gates.reshape(2, -1, both.shape[2]))

        return Lstms(stack("ih"), stack("hh"))

    def _endpoints(self) -> Endpoints:
        """The composition score is the same for every label, so it joins each one's weights."""
        names = ("boundaries.first", "boundaries.last", "product")
        parts, words = [self._weights[f"{_ENDPOINTS}.{name}.weight"] for name in names], None
        if HEAD_WORDS in self._weights:
            words = self._table(HEAD_WORDS)
            parts.append(self._weights["head.word_projection.weight"])
        output = self._affine("head.composition")
        if "head.label.bias" in self._weights:
            label = self._affine("head.label")
            label[:, -1] += output[0, -1]
            output = np.column_stack([output[:, :-1].repeat(len(label), axis=0), label])
        hidden = self._linear(self._affine(f"{_ENDPOINTS}.boundaries.first"), parts)
        return Endpoints(words, hidden, self._linear(output))

    def _unit_scores(self) -> tuple[Singles, Singles | None]:
        """The layer that gives each role's scores, and the scores of widths.

        Tags are a special case of the hybrid scores: B is a first or only unit, and I a later one.
        """
        labels, weights = self._architecture.label_set, self._weights
        if (own := weights.get("head.hybrid.own.weight")) is not None:
            own = own.reshape(-1, len(heads.ROLES) + 1, self._size).swapaxes(0, 1)
            is_span = ~labels.is_kind("outside")[:, None]
            roles, inside = np.concatenate([own[:-2], own[-1:]]), own[-2]
            roles[: heads.MEAN] += weights["head.hybrid.shared.weight"][:, None] * is_span
            roles[: heads.BEFORE] += inside
            roles[heads.BEFORE : heads.MEAN] *= is_span
            roles = np.concatenate([roles, np.zeros_like(roles[..., :1])], axis=2)
            return roles.reshape(-1, self._size + 1), weights["head.hybrid.widths"]
        if "head.tag.bias" not in weights:
            return np.zeros((0, self._size + 1), np.float32), None
        tags = self._affine("head.tag")
        roles = np.zeros((len(heads.ROLES), len(tags) // 2, self._size + 1), np.float32)
        roles[[heads.FIRST, heads.ONLY]], roles[[heads.INNER, heads.LAST]] = tags[::2], tags[1::2]
        roles = roles.repeat(labels.columns_per_label, axis=1)
        widths = self._chain() if labels.columns_per_label == 2 else np.zeros_like(roles[:1, :, 0])
        return roles.reshape(-1, self._size + 1), widths

    def _chain(self) -> Singles:
        """A BIO-CRF's transitions within a span are scores of widths, and the others remain."""
        steps = self._weights["head.transitions"]
        self.transitions = steps[:, ::2].repeat(2, axis=1)
        widths = np.full((WINDOW, len(steps)), -np.inf, np.float32)
        onset, onward = steps[::2, 1::2].diagonal(), steps[1::2, 1::2].diagonal()
        widths[0, ::2], widths[1:, 1::2] = 0, onset + np.arange(WINDOW - 1)[:, None] * onward
        return widths

    def _affine(self, name: str) -> Singles:
        """A layer's weights, with its bias as a last column."""
        return np.column_stack([self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]])

    def _linear(self, affine: Singles, parts: list[Singles] | None = None) -> Linear:
        """A layer whose inputs may come in ``parts``, each of which is padded to whole lanes."""
        weight = np.concatenate([padded(part) for part in parts or [affine[..., :-1]]], axis=-1)
        return Linear.of(weight, affine[..., -1], in_integers=self._in_integers)

    def _table(self, name: str) -> Table:
        rows = self._weights[name]
        scales = self._weights.get(name + SCALES, np.ones(len(rows)))
        return Table(aligned(padded(rows)), scales.astype(np.float32).ravel())
