"""`nox -s bench [-- NAME...]`. Each benchmark prints its rows as it measures them."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import accuracy, cards, commands, networks, peers

SPEED = {
    "causal": networks.causal,
    "training": networks.training,
    "quadratic": networks.quadratic,
    "folds": networks.folds,
    "pypots": peers.pypots,
    "build": commands.build,
    "small": commands.small,
    "medium": commands.medium,
    "large": commands.large,
    "replications": commands.replications,
    "scale": commands.scale,
}
BY_NAME = {
    "card": cards.card,
    "precision": cards.precision,
    "accuracy": accuracy.table,
    "pairs": accuracy.pairs,
    "truth": accuracy.truth,
    "imputation": peers.imputation,
}

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for name in sys.argv[1:] or SPEED:
            print(f"\n## {name}", flush=True)
            (SPEED | BY_NAME)[name](Path(folder))
