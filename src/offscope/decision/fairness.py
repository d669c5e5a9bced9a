"""A threshold for each intent, from few messages of each.

Some intents are said in many more ways than their examples show, so their messages score low and
one threshold rejects them far more often. An intent's *lean* is how far the weak end of its
messages lies from that of all. With few messages it is mostly chance, so it is shrunk towards 0.
"""

from collections.abc import Sequence

import numpy as np

from offscope.support.arrays import Floats, Ints

Scored = tuple[Floats, Ints]  # the levels of in-scope messages, and their intents or else -1

# An intent with this many messages gets half of its lean. On the small bots' traffic, 5 lost
# out-of-scope catches and 40 evened the rates less.
_HALF_TRUSTED = 15
# A weak end is read where this many messages lie under it, but no higher than this share.
_UNDER_THE_END, _HIGHEST_END = 5, 0.1
_FOLDS = 5


def intent_thresholds(samples: Sequence[Scored], intents: int, rate: float) -> Floats:
    """For each intent, the level under which `rate` of its messages lie.

    The first of `samples` says where messages lie. All of them say how the intents lean.
    """
    (levels, labels), *others = samples
    folds = np.empty(len(levels), int)
    folds[np.argsort(labels, kind="stable")] = np.arange(len(levels)) % _FOLDS
    # A lean that was measured on a message would flatter it, and the rate would come out higher.
    upright = levels.astype(np.float64)
    for held in (folds == fold for fold in range(_FOLDS)):
        leans = _leans([(levels[~held], labels[~held]), *others], intents, rate)
        upright[held] -= np.append(leans, 0)[labels[held]]
    return _quantile(upright, rate) + _leans(samples, intents, rate)


def _leans(samples: Sequence[Scored], intents: int, rate: float) -> Floats:
    sums, counts = np.zeros((2, intents))
    for levels, labels in samples:
        ends: dict[float, float] = {}
        for intent in np.unique(labels[labels >= 0]):
            own = levels[labels == intent]
            # Nor can n messages show an end that lies under their lowest.
            share = max(rate, min(_UNDER_THE_END / len(own), _HIGHEST_END), 1 / (len(own) + 1))
            if share not in ends:
                ends[share] = _quantile(levels, share)
            sums[intent] += len(own) * (_quantile(own, share) - ends[share])
            counts[intent] += len(own)
    return sums / (counts + _HALF_TRUSTED)


def _quantile(levels: Floats, share: float) -> float:
    return float(np.quantile(levels, share, method="weibull"))
