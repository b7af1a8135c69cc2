"""The manual's links and tables keep up with the code."""

import re

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config

import spanwise
from spanwise.config import TrainConfig
from tests.data import ROOT
from tests.manual import PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_setting_is_described():
    page = (ROOT / "docs" / "training.md").read_text("utf-8")
    assert [name for name in TrainConfig.model_fields if f"`{name}`" not in page] == []


@pytest.mark.slow
def test_the_site_builds_with_every_page_and_the_docstrings(tmp_path):
    """It is strict, so a broken link or a page that the menu lacks fails the build."""
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))
    reference = (tmp_path / "reference.html").read_text("utf-8")
    names = [*spanwise.__all__, "Model.pipe", "Model.__call__", "crf.SemiCRF.marginals"]
    assert [name for name in names if f'id="spanwise.{name}"' not in reference] == []
    assert 'href="model-zh.html"' in (tmp_path / "index.html").read_text("utf-8")
