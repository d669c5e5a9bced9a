"""Scoring files of any size, on one machine or on Ray."""

from offscope.batch.cluster import score_on_ray
from offscope.batch.job import Tally, score_file

__all__ = ["Tally", "score_file", "score_on_ray"]
