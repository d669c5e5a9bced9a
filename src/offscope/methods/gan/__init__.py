"""Wang and Mine, "An Improved Approach to Generation and Detection of Out-of-Domain Texts".

`pipeline` trains the parts in PyTorch. `network` runs the finished detector in NumPy.
"""

from offscope.methods.gan.method import Gan

__all__ = ["Gan"]
