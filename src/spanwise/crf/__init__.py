"""An exact semi-Markov CRF for any PyTorch network."""

from spanwise.crf.distribution import SemiCRF
from spanwise.crf.layer import SemiCRFLayer
from spanwise.crf.losses import segmentation_loss

__all__ = ["SemiCRF", "SemiCRFLayer", "segmentation_loss"]
