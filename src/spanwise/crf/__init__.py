"""An exact semi-Markov CRF for any PyTorch network."""

from spanwise.crf.distribution import SemiCRF

__all__ = ["SemiCRF"]
