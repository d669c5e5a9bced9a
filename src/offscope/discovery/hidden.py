"""Find crowds inside accepted traffic that the examples of their intent do not reach.

An intent's examples and its accepted messages are clustered together. If both were about the same
things, a branch of many messages would hold some examples too. One that holds none may be an intent
that the bot lacks, or a corner of the intent that has no examples yet.
"""

import numpy as np
from scipy.cluster import hierarchy

from offscope.support.arrays import Floats, Ints, unit_rows

_FEWEST_MESSAGES = 5
_MOST_IN_TREE = 2000
# A branch counts if chance would give it this many examples, and its members lie nearer to their
# middle than any example does. On the small bots' traffic, two in three such are missing intents.
_EXPECTED_EXAMPLES = 2.0
_PLAIN_MARGIN = 0.15  # in cosine; where examples are too sparse to be expected, this will do


def hidden_crowds(messages: Floats, examples: Floats) -> list[Ints]:
    """Rows of `messages`, the most typical first. Both are vectors of length 1, of one intent."""
    rows = np.random.default_rng(0).permutation(len(messages))[:_MOST_IN_TREE]
    if len(rows) < _FEWEST_MESSAGES or not len(examples):
        return []
    both = np.vstack([messages[rows], examples[:: 1 + len(examples) // _MOST_IN_TREE]])
    expected = np.log(len(both) / len(rows))  # for each message of a branch
    waiting, crowds = [hierarchy.to_tree(hierarchy.linkage(both, "ward"))], []
    while waiting:
        if (branch := waiting.pop()).count < _FEWEST_MESSAGES:
            continue
        if max(leaves := branch.pre_order()) >= len(rows):
            waiting += [branch.left, branch.right]
            continue
        total = both[leaves].sum(axis=0)
        fit = np.vecdot(both[leaves], unit_rows(total - both[leaves]))
        margin = 0 if len(leaves) * expected >= _EXPECTED_EXAMPLES else _PLAIN_MARGIN
        if np.median(fit) >= (examples @ unit_rows(total)).max() + margin:
            crowds.append(rows[leaves][np.argsort(-fit, kind="stable")])
    return crowds
