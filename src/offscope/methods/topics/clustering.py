"""Topic clustering, section 3. With d(S, t) the mean distance from the rows S to t's hyperplane,

    dist(i, j) = |d(S_i, t_j) - d(S_j, t_j)| + |d(S_j, t_i) - d(S_i, t_i)|              (2)

The closest two clusters merge until none are within a threshold. Each merge is a meta-topic.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from offscope.methods.topics.svms import Group, Svms
from offscope.support.arrays import Floats

_THRESHOLD = 0.9  # of the median distance between topics, which shrinks as the data grows


class Merge(NamedTuple):
    """Two nodes joined. Nodes are numbered topics first, then merges."""

    left: int
    right: int
    distance: float


@dataclass(frozen=True)
class TopicTree:
    """The topics, equation 2 for each two of them, and the merges in order."""

    topics: list[str]
    distances: Floats
    merges: list[Merge]

    @classmethod
    def grow(cls, topics: list[str], centroids: csr_array, svms: Svms) -> Self:
        """Cluster by complete linkage, which makes no long chains, and never into one."""
        from scipy.cluster.hierarchy import linkage

        distances = topic_distances(centroids, svms)
        if len(topics) < 3:
            return cls(topics, distances, [])
        pairs = distances[np.triu_indices(len(topics), 1)]
        steps = linkage(pairs, "complete")[:-1]
        steps = steps[steps[:, 2] <= _THRESHOLD * np.median(pairs)]
        return cls(topics, distances, [Merge(int(a), int(b), float(d)) for a, b, d, _ in steps])

    def groups(self) -> list[Group]:
        """The topics under each node."""
        groups: list[Group] = [(topic,) for topic in range(len(self.topics))]
        for merge in self.merges:
            groups.append(groups[merge.left] + groups[merge.right])
        return groups

    def closest_pairs(self, count: int) -> list[tuple[str, str, float]]:
        """The topics most easily confused, with their distance as a share of the median one."""
        first, second = np.triu_indices(len(self.topics), 1)
        pairs = self.distances[first, second]
        typical = max(np.median(pairs), 1e-12) if len(pairs) else 1
        return [
            (self.topics[first[at]], self.topics[second[at]], float(pairs[at] / typical))
            for at in np.argsort(pairs, kind="stable")[:count]
        ]

    def draw(self) -> str:
        """Figure 3 as text: each cluster's tree, with the distance at which it was joined."""
        joined = {node for merge in self.merges for node in merge[:2]}
        roots = [n for n in range(len(self.topics) + len(self.merges)) if n not in joined]
        roots.sort(key=lambda node: node < len(self.topics))
        return "\n".join(line for root in roots for line in self._lines(root))

    def _lines(self, root: int) -> Iterator[str]:
        waiting = [(root, "", "")]
        while waiting:
            node, branch, indent = waiting.pop()
            if node < len(self.topics):
                yield branch + self.topics[node]
                continue
            merge = self.merges[node - len(self.topics)]
            yield f"{branch}({merge.distance:.3f})"
            waiting.append((merge.right, indent + "└─ ", indent + "   "))
            waiting.append((merge.left, indent + "├─ ", indent + "│  "))


def topic_distances(centroids: csr_array, svms: Svms) -> Floats:
    """Equation 2 for every pair. The biases cancel, and a mean distance is the centroid's."""
    lengths = np.sqrt(svms.normals.power(2).sum(axis=0))
    heights = (centroids @ svms.normals).toarray() / np.maximum(lengths, 1e-12)
    gaps = np.abs(heights - np.diag(heights))
    return gaps + gaps.T
