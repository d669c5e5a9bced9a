"""What a detector says about a message."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Verdict:
    """The decision on one message. It is true if the message is in scope.

    Attributes:
        in_scope: Whether `score` reaches the detector's threshold.
        intent: The best guess, kept when the message is rejected.
        score: In [0, 1]; higher is more in scope.
        small_talk: Whether the message is a bare greeting, thanks or goodbye.
        unsure: Whether `score` is near the threshold, on either side.
        confidence: The chance that `intent` is right, if the message is in scope.
        alternatives: Other intents worth a "did you mean", likeliest first. It is empty when the
            intent is clear, or the message is plainly out of scope.
    """

    in_scope: bool
    intent: str
    score: float
    small_talk: bool
    unsure: bool = False
    confidence: float = 1.0
    alternatives: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.in_scope


@dataclass(frozen=True)
class RankedIntent:
    intent: str
    score: float


@dataclass(frozen=True)
class Neighbour:
    """A training example or a passage near the message.

    `intent` is None for a known negative or a ruled-out subject. `source` is a passage's file.
    """

    text: str
    intent: str | None
    similarity: float
    source: str | None = None


@dataclass(frozen=True)
class Explanation:
    """A verdict with its reasons.

    Attributes:
        reason: One plain sentence on what decided the verdict.
        intents: The likeliest intents, best first.
        nearest: The most similar training examples and passages, nearest first.
        failed_part: The part of a long or mixed message that got it rejected.
        by_conversation: Whether the history changed the decision.
    """

    verdict: Verdict
    threshold: float
    reason: str
    intents: list[RankedIntent]
    nearest: list[Neighbour]
    failed_part: str | None
    by_conversation: bool

    def __bool__(self) -> bool:
        return self.verdict.in_scope
