"""How good a detector is: on a test file, on its own examples, and beside the other methods."""

from offscope.evaluation.results import Evaluation, Outcome, evaluate

__all__ = ["Evaluation", "Outcome", "evaluate"]
