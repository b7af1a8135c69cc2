"""Rewriting a graph's weights in eight bits."""

import numpy as np
import onnxruntime

from spanwise.exporting.graph import Graph
from spanwise.exporting.quantise import quantise


def test_a_table_that_is_read_twice_is_stored_once():
    table = np.random.default_rng(0).normal(size=(500, 64)).astype(np.float32)
    graph = Graph()
    stored = graph.constant(table)
    graph.output("sum", stored.op("Gather", [3, 4]) + stored.op("Gather", [7, 9]))
    small = quantise(graph.model(), {}, ()).SerializeToString()
    assert len(small) < table.nbytes / 3
    (found,) = onnxruntime.InferenceSession(small).run(None, {})
    np.testing.assert_allclose(found, table[[3, 4]] + table[[7, 9]], atol=0.04)
