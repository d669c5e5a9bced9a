"""The owner answers the most useful questions about real traffic, and the model learns both."""

from offscope.review.estimates import Errors, Estimate
from offscope.review.outcome import Outcome
from offscope.review.questions import Question
from offscope.review.session import Review

__all__ = ["Errors", "Estimate", "Outcome", "Question", "Review"]
