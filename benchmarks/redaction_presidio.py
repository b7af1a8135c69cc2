"""Presidio's side of ``redaction.py``, which needs presidio-analyzer and en_core_web_lg.

It reads a JSON list of texts, and writes each one's findings as [start, end, label, score].
"""

import json
import sys

import tldextract
from presidio_analyzer import AnalyzerEngine


def main() -> None:
    # The recogniser of e-mail addresses would download a list of which tldextract has a copy.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    analyzer = AnalyzerEngine()
    found = [
        [(r.start, r.end, r.entity_type, r.score) for r in analyzer.analyze(text, language="en")]
        for text in json.load(sys.stdin)
    ]
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
