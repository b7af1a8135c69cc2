"""Exact CRFs over tags, over segmentations and over nested spans, for any PyTorch network."""

from spanwise.crf.distribution import SemiCRF
from spanwise.crf.layer import SemiCRFLayer
from spanwise.crf.linear_chain import CRF
from spanwise.crf.losses import segmentation_loss
from spanwise.crf.nested import NestedCRF

__all__ = ["CRF", "NestedCRF", "SemiCRF", "SemiCRFLayer", "segmentation_loss"]
