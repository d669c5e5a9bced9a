"""Generated out-of-scope messages, for people to read or for other methods to learn from."""

from typing import NamedTuple

from offscope.methods.gan.method import start_pipeline
from offscope.methods.gan.words import join_words
from offscope.methods.protocol import Materials
from offscope.support.threads import one_blas_thread


class Generated(NamedTuple):
    """`kl` is KL(U ‖ P) under the in-domain classifier: the lower, the less like any intent."""

    text: str
    kl: float


@one_blas_thread()
def generate_messages(materials: Materials, count: int) -> list[Generated]:
    """Up to `count` distinct messages, lowest `kl` first.

    None is an example or a log line, quotes a log line, or has a word private to the logs.
    """
    pipeline = start_pipeline(materials)
    messages = pipeline.generate(count, pipeline.privacy.allows)
    found = map(Generated, map(join_words, messages), pipeline.distances(messages).tolist())
    return sorted(found, key=lambda message: message.kl)
