"""No planted name is in any format's output, as other libraries than the product's decode it."""

import pytest

from spanwise.documents.base import TextOptions
from tests.documents.builders import BUILDERS
from tests.documents.planting import Planter, decoded


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("format", BUILDERS)
def test_names_are_hidden_everywhere_and_come_back(format, seed):
    planter, options = Planter(seed), TextOptions()
    original = BUILDERS[format](planter)
    assert len(planter.left_in(decoded(original))) >= len(planter.names) - 2  # It does find them.

    hidden = planter.hide(original, format, options)
    assert planter.left_in(decoded(hidden)) == []
    assert options.unread == []
    assert planter.hide(original, format) == hidden

    restored = " ".join(decoded(planter.restore(hidden, format)).split())
    assert [name for name in planter.names if name not in restored] == []
    assert "PERSON" not in restored
