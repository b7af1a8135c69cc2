"""A program that was written against a release works with every later one."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.data import ROOT
from tests.interface.surface import MODULES, surface

PROMISED = Path(__file__).with_name("promised.txt").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def today():
    return surface()


def test_nothing_that_was_promised_is_gone(today):
    assert [line for line in PROMISED if line not in today] == []


def test_nothing_becomes_public_by_accident(today):
    remedy = "Make it private, or promise it for good by adding these lines to promised.txt."
    assert [line for line in today if line not in PROMISED] == [], remedy


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_is_on_the_api_page(module):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    documented = set(re.findall(r"`(\w+)", page))
    assert set(import_module(module).__all__) - documented == set()
