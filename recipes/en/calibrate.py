"""Fit an exported model's temperature to people's labels, as agreeing with a teacher is easier."""

import logging
from pathlib import Path
from statistics import median

import scoring

import spanwise
from spanwise import Doc
from spanwise.storage.folder import read_manifest, write_description
from spanwise.tagging import open_folder

_TEMPERATURES = (1.2, 1.35, 1.5, 1.65, 1.8, 2.0, 2.2)


def calibrate(folder: Path, dev: dict[str, list[Doc]]) -> None:
    """Store the temperature at which the median of the corpora's errors is least."""
    featurizer, scorer = open_folder(folder, None, None)
    featurizer = featurizer.with_boundaries("sentences")  # few of its documents have several
    best = None
    for temperature in _TEMPERATURES:
        tempered = featurizer.with_temperatures([temperature])
        model = spanwise.Model(tempered, scorer)
        errors = [scoring.calibration(docs, scoring.tagged(model, docs)) for docs in dev.values()]
        shown = ", ".join(f"{error:.3f}" for error in errors)
        logging.getLogger("spanwise").info(f"Temperature {temperature}: errors {shown}")
        if best is not None and median(errors) > best[0]:
            break
        best = median(errors), tempered
    write_description(folder, best[1], read_manifest(folder).training)
