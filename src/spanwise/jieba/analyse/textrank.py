"""Keywords by TextRank (Mihalcea and Tarau, 2004): words that stand near many important ones."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from spanwise.jieba import posseg
from spanwise.jieba.analyse.tfidf import KeywordExtractor
from spanwise.jieba.files import Text

_FLAGS = ("ns", "n", "vn", "v")
_SWEEPS = 10


class UndirectWeightedGraph:
    """``graph`` lists each node's edges, as the node, its neighbour and a weight."""

    d = 0.85
    """The share of a node's rank that comes from its neighbours."""

    def __init__(self) -> None:
        self.graph: dict[Any, list[tuple[Any, Any, float]]] = defaultdict(list)

    def addEdge(self, start: Any, end: Any, weight: float) -> None:
        for node, neighbour in (start, end), (end, start):
            self.graph[node].append((node, neighbour, weight))

    def rank(self) -> dict[Any, float]:
        """Each node's PageRank, by as many sweeps as jieba makes and on its scale."""
        totals = {node: sum(edge[2] for edge in edges) for node, edges in self.graph.items()}
        ranks = {node: 1 / len(totals) for node in totals}
        for node in sorted(totals) * _SWEEPS:
            shares = (
                weight / totals[other] * ranks[other] for _, other, weight in self.graph[node]
            )
            ranks[node] = 1 - self.d + self.d * sum(shares)
        floor, top = min(ranks.values(), default=0) / 10, max(ranks.values(), default=0)
        return {node: (rank - floor) / (top - floor) for node, rank in ranks.items()}


class TextRank(KeywordExtractor):
    """Two words are neighbours if they lie in one window of ``span`` pieces."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = self.postokenizer = posseg.dt
        self.pos_filt, self.span = frozenset(_FLAGS), 5

    def pairfilter(self, wp: posseg.pair) -> bool:
        """Whether a word with its flag may be a keyword."""
        return wp.flag in self.pos_filt and self.is_candidate(wp.word)

    def textrank(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] = _FLAGS,
        withFlag: bool = False,
    ) -> list[Any]:
        """The ``topK`` keywords among the words that have a flag of ``allowPOS``.

        ``withFlag`` gives them as pairs, and ``withWeight`` each in a tuple with its weight.
        """
        self.pos_filt, pairs = frozenset(allowPOS), enumerate(self.tokenizer.cut(sentence))
        nodes = {at: p if withFlag else p.word for at, p in pairs if self.pairfilter(p)}
        near = ((at, at + step) for at in nodes for step in range(1, self.span))
        graph = UndirectWeightedGraph()
        for (a, b), count in Counter((nodes[i], nodes[j]) for i, j in near if j in nodes).items():
            graph.addEdge(a, b, count)
        return self.ranked(graph.rank(), topK, withWeight)

    extract_tags = textrank
