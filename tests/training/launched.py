"""What each process of test_distributed.py runs: several trainings, as it is slow to start.

    launched.py JOBS.json

A job holds the keywords of ``spanwise.train``. ``stop_after`` interrupts it after that many steps,
and ``reverse`` gives the second process the data in another order.
"""

import json
import logging
import os
import sys
from itertools import count
from pathlib import Path
from unittest.mock import patch

import spanwise
from spanwise.training.step import TrainingStep


def run(data, stop_after=None, reverse=False, **settings):
    docs = spanwise.read(data)
    if reverse and os.environ["RANK"] == "1":
        docs.reverse()
    step, steps = TrainingStep.__call__, count()

    def counted(*arguments):
        if next(steps) == stop_after:
            raise KeyboardInterrupt
        return step(*arguments)

    with patch.object(TrainingStep, "__call__", counted):
        try:
            spanwise.train(docs, dev=docs[:21], **settings)
        except (KeyboardInterrupt, spanwise.ConfigError) as error:
            print(f"{Path(settings['out']).name}: {error!r}\n", end="", file=sys.stderr)


if __name__ == "__main__":
    from torch import distributed

    logging.basicConfig(format="%(message)s")
    logging.getLogger("spanwise").setLevel(logging.INFO)
    for job in json.loads(Path(sys.argv[1]).read_text()):
        run(**job)
        distributed.barrier()
