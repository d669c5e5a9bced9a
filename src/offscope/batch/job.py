"""A scoring job: its steps, which are the same on one machine and on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from offscope.batch.rows import VERDICT_SCHEMA, kept_name, verdict_columns
from offscope.data.arrow import merge_schemas, schema_of
from offscope.data.formats import read_table, reader, tables_among, writer
from offscope.data.notes import Notes
from offscope.data.source import File, open_files
from offscope.data.table import Batch
from offscope.errors import DataError
from offscope.support.files import PathLike, refuse_overwriting, replacing
from offscope.support.progress import track

if TYPE_CHECKING:
    from offscope.detector import Detector

OUTPUTS = (".jsonl", ".csv", ".parquet")


@dataclass
class Tally:
    """How many rows were written. Those neither in scope nor refused are out of scope.

    `notes` tell of rows that were not written, such as titles, and of what reading assumed.
    """

    rows: int = 0
    in_scope: int = 0
    refused: int = 0
    notes: list[str] = field(default_factory=list, compare=False)


# A batch as the output's format encodes it, its counts, and the batch without its cells.
Scored = tuple[Any, Tally, Batch]


def score_file(detector: "Detector", source: PathLike, output: PathLike) -> Tally:
    """Write each row of a file or folder to `output` with its verdict, in order.

    Memory does not grow with the input, and `output` appears only when it is complete.
    """
    source, output = Path(source), Path(output)
    check_output(output, source)
    with open_files(source) as found:
        files = tables_among(found, source)
        job = Job.plan(files, output, lambda files: map(survey, files))
        return job.write(job.score(detector, batch) for file in files for batch in read_table(file))


def check_output(output: Path, source: Path) -> None:
    writer(output, OUTPUTS)
    refuse_overwriting(output, [source])
    if output.resolve().is_relative_to(source.resolve()):
        raise DataError(f"{output} would become part of the input {source}. Write it elsewhere.")


def survey(file: File) -> pa.Schema:
    """The columns of `file`. Only JSON has to be read to its end for that."""
    batches = read_table(file)
    if not getattr(reader(file), "VARYING_COLUMNS", False):
        batches = islice(batches, 1)
    return merge_schemas(schema_of(batch.columns) for batch in batches)


@dataclass(frozen=True)
class Job:
    """Where the rows go, and the columns that they have there."""

    output: Path
    schema: pa.Schema

    @classmethod
    def plan(
        cls,
        files: list[File],
        output: Path,
        survey_all: Callable[[list[File]], Iterable[pa.Schema]],
    ) -> "Job":
        """CSV and Parquet state their columns before the first row; JSON Lines need not."""
        own = merge_schemas([] if output.suffix.lower() == ".jsonl" else survey_all(files))
        kept = [column.with_name(kept_name(column.name)) for column in own]
        return cls(output, pa.schema([*kept, *VERDICT_SCHEMA]))

    def score(self, detector: "Detector", batch: Batch) -> Scored:
        verdicts = verdict_columns(detector, batch)
        kept = {kept_name(name): cells for name, cells in batch.columns.items()}
        decisions = verdicts["in_scope"]
        tally = Tally(len(decisions), decisions.count(True), decisions.count(None))
        outline = replace(batch, numbers=(), columns=dict.fromkeys(batch.columns))
        try:
            return writer(self.output, OUTPUTS).encode(kept | verdicts, self.schema), tally, outline
        except pa.ArrowException as error:
            raise DataError(
                f"A column of the input does not fit {self.output}: {error}. Write .jsonl instead."
            ) from error

    def write(self, scored: Iterable[Scored]) -> Tally:
        total, notes = Tally(), Notes()

        def counted() -> Iterator[Any]:
            for encoded, tally, outline in track(scored, "Scoring"):
                outline.report(notes, "")
                total.rows += tally.rows
                total.in_scope += tally.in_scope
                total.refused += tally.refused
                yield encoded

        with replacing(self.output) as scratch:
            writer(self.output, OUTPUTS).write(counted(), scratch, self.schema)
        notes.tell(total.notes)
        return total
