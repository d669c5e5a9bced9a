"""Lane and Kawahara's method: an SVM for each topic and meta-topic, under a linear verifier.

I. R. Lane and T. Kawahara, "Incorporating dialogue context and topic clustering in out-of-domain
detection". Their topics are our intents.
"""

from offscope.methods.topics.clustering import TopicTree
from offscope.methods.topics.method import Topics

__all__ = ["TopicTree", "Topics"]
