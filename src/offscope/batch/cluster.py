"""The steps of a scoring job on Ray Data.

Tasks read the files, actors score and encode the batches, and this process appends them in order.
Each Ray row carries one whole batch, so files are parsed exactly as on one machine. Only this
process writes, so a batch that Ray scores again after a failure still comes out once.
"""

import logging
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from offscope.batch.job import Job, Tally, check_output, survey
from offscope.batch.ray_session import ray_session
from offscope.data.formats import read_table, tables_among
from offscope.data.source import File, open_files
from offscope.detector import Detector
from offscope.errors import DataError, OffscopeError
from offscope.support.files import PathLike
from offscope.training.model import Model

Parcel = dict[str, bytes]


def score_on_ray(detector: Detector, source: PathLike, output: PathLike) -> Tally:
    """As `score_file`, with the same output. Every node must see `source` at the same path."""
    source, output = Path(source).absolute(), Path(output)
    check_output(output, source)
    if source.suffix.lower() == ".zip":
        raise DataError(f"Ray cannot share the archive {source}. Unpack it first.")
    with open_files(source) as found, ray_session(), _job_settings():
        import ray
        from ray.data import ActorPoolStrategy

        files = tables_among(found, source)
        job = Job.plan(files, output, lambda files: _results(_dataset(files).map(_survey)))
        # An actor for each CPU, leaving a quarter of it: readers must always be able to start.
        cpus = int(ray.cluster_resources().get("CPU", 1))
        scored = (
            _dataset(files)
            .flat_map(_read, num_cpus=0.25)
            .map_batches(
                _Scorer,
                fn_constructor_args=(job, [ray.put(detector.model.state())]),
                compute=ActorPoolStrategy(min_size=1, initial_size=cpus, max_size=cpus),
                batch_size=None,
                batch_format="pyarrow",
                num_cpus=0.75,
            )
        )
        return job.write(_results(scored))


@contextmanager
def _job_settings() -> Iterator[None]:
    """Ray Data's settings and its log level belong to the process, so they are put back."""
    from ray.data import DataContext

    callers, logger = DataContext.get_current(), logging.getLogger("ray.data")
    context, log_level = callers.copy(), logger.level
    context.execution_options.preserve_order = True
    context.target_max_block_size = 1  # hand on each batch as soon as it is ready
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    logger.setLevel(logging.CRITICAL)
    try:
        with DataContext.current(context):
            yield
    finally:
        logger.setLevel(log_level)


def _wrap(value: Any) -> Parcel:
    return {"parcel": pickle.dumps(value)}


def _dataset(files: list[File]) -> Any:
    import ray

    return ray.data.from_items([_wrap(file) for file in files], override_num_blocks=len(files))


def _results(dataset: Any) -> Iterable[Any]:
    from ray.exceptions import RayError

    try:
        for row in dataset.iter_rows():
            yield pickle.loads(row["parcel"])
    except RayError as error:
        cause: BaseException | None = error
        while cause and (isinstance(cause, RayError) or not isinstance(cause, OffscopeError)):
            cause = getattr(cause, "cause", None) or cause.__cause__
        raise cause or OffscopeError(
            f"The job failed on Ray: {str(error).strip().splitlines()[-1]} "
            "Every node needs this version of offscope, and the input at the same path."
        ) from error


def _survey(row: Parcel) -> Parcel:
    return _wrap(survey(pickle.loads(row["parcel"])))


def _read(row: Parcel) -> Iterator[Parcel]:
    return map(_wrap, read_table(pickle.loads(row["parcel"])))


class _Scorer:
    """An actor. It gets the model through Ray's object store, so nodes need no copy of it."""

    def __init__(self, job: Job, model: list[Any]) -> None:
        import ray

        self._job = job
        self._detector = Detector(Model.restore(ray.get(model[0])), threads=1)

    def __call__(self, rows: Any) -> Iterator[Any]:
        import pyarrow as pa

        for parcel in rows["parcel"].to_pylist():
            scored = self._job.score(self._detector, pickle.loads(parcel))
            yield pa.Table.from_pylist([_wrap(scored)])
