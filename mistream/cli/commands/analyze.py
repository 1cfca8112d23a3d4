"""`mistream analyze`."""

import contextlib
import os
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.inputs import Inputs, input_options, open_inputs, take_reading
from mistream.cli.layouts import SUFFIXES, TABLES, Layout
from mistream.cli.options import engine_options, settings, wants_timings
from mistream.cli.segment import segment_options, take_segment
from mistream.errors import UsageError

if TYPE_CHECKING:
    from mistream.archive.parcels import Runner
    from mistream.config import Device

_CLUSTER_WAIT = 20  # seconds


def _is_folder(output: str, form: str | None) -> bool:
    """A new name without an extension is a file if --format is given, and else could only mean a folder."""
    if output.endswith(("/", os.sep)) or os.path.isdir(output):  # noqa: PTH112 - Path.is_dir can raise.
        return True
    return form is None and not Path(output).suffix and not os.path.lexists(output)


def _layout(form: str | None, by: str | None, file: Path | None, terminal: bool) -> Layout:
    if form is None and file is not None:
        form = next((name for name, suffix in SUFFIXES.items() if suffix == file.suffix.lower()), None)
        if form is None:
            raise click.UsageError(f"name the output {', '.join(SUFFIXES.values())} or DIR/, or pass --format")
    form = form or ("csv" if by else "text" if terminal else "jsonl")
    if by and form not in TABLES:
        raise click.UsageError("--by goes with --format csv or xlsx")
    if form == "xlsx" and terminal:
        raise click.UsageError("a workbook needs a file; pass -o FILE.xlsx")
    return Layout(form, by or "turn")


@contextlib.contextmanager
def _running(
    flags: dict[str, Any], cluster: str | None, wait: int | None, insecure: bool
) -> Iterator[tuple[Inputs, Runner]]:
    """The inputs, and what analyses them."""
    from mistream.archive.local import Local

    if cluster is None:
        if wait or insecure:
            raise click.UsageError("--cluster-wait and --insecure go with --cluster")
        inputs = open_inputs(**flags)
        with contextlib.closing(Local(inputs.engine)) as local:
            yield inputs, local
        return
    if wants_timings():
        raise click.UsageError("--timings measures this computer's analyzers; time a few files without --cluster")
    if not find_spec("distributed"):
        raise UsageError(
            "--cluster needs Dask; install mistream with its `cluster` extra: pip install 'mistream[cluster]'"
        )
    from mistream.archive.addresses import scheduler_address
    from mistream.archive.cluster import connect

    address = scheduler_address(cluster, insecure)
    # With `auto` on each worker, a session's result would depend on the worker that got it.
    device: Device = "cuda" if settings(flags["config"], device=flags["device"]).device == "cuda" else "cpu"
    flags = flags | {"device": "cpu"}  # This engine only tells what the workers must build.
    inputs = open_inputs(**flags)
    with connect(address, wait or _CLUSTER_WAIT, insecure) as workers:
        workers.prepare(inputs.engine, device)
        yield inputs, workers


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "text", *TABLES]),
    help="[default: by the output's name; else text on a terminal, jsonl when piped]",
)
@click.option("--by", type=click.Choice(["turn", "utterance", "session"]), help="A table's rows.  [default: turn]")
@click.option(
    "-o",
    "--output",
    metavar="FILE|DIR/",
    type=click.Path(readable=False),
    help="Write to this file; or to this folder, a file for each input, resuming a run that was stopped.",
)
@click.option(
    "--resume",
    metavar="DIR",
    type=click.Path(file_okay=False),
    help="For one output: keep each input's events in this folder, so that a run which is stopped can go on.",
)
@click.option("--cluster", metavar="ADDRESS", help="Analyse on the workers of this Dask scheduler.")
@click.option(
    "--cluster-wait",
    metavar="SECONDS",
    type=click.IntRange(1, 604_800),
    help=f"How long to wait for the scheduler, or for a worker.  [default: {_CLUSTER_WAIT}]",
)
@click.option("--insecure", is_flag=True, help="Allow a cluster beyond loopback without TLS.")
@segment_options
@input_options
@engine_options
def analyze(
    form: str | None,
    by: str | None,
    output: str | None,
    resume: str | None,
    cluster: str | None,
    cluster_wait: int | None,
    insecure: bool,
    **flags: Any,
) -> None:
    """Code transcript files, or folders of them."""
    from mistream.cli.outcome import Outcome
    from mistream.cli.output import open_output

    if "" in (output, resume):
        raise click.UsageError(f"the name after {'-o' if output == '' else '--resume'} is empty")
    output = None if output == "-" else output
    each = bool(output and _is_folder(output, form))  # a file for each input
    if each and resume:
        raise click.UsageError("a folder after -o resumes by itself; --resume goes with -o FILE")
    folder, file = (output, None) if each else (resume, Path(output) if output else None)
    layout, segment = _layout(form, by, file, not output and sys.stdout.isatty()), take_segment(flags)
    outcome = Outcome()
    results = None
    if folder:
        from mistream.cli.results import Results

        results = Results(Path(folder))
        flags["is_result"] = results.includes
    with (
        _running(flags, cluster, cluster_wait, insecure) as (inputs, runner),
        results.held() if results else contextlib.nullcontext(),
        open_output(file, [*inputs.files, flags["config"], *inputs.engine.config.plugins]) as stream,
    ):
        if results:
            from mistream.cli.resuming import Resumption, settings_digest

            given = settings_digest(inputs.engine, "cuda" if runner.on_cuda else "cpu", segment, take_reading(flags))
            resumption = Resumption(inputs, results, layout if each else Layout("jsonl", "turn"), given, outcome)
            resumption.run(segment, runner)
            batches = resumption.events()
        else:
            batches = outcome.watch(inputs.events(segment, runner), tell=not layout.shows_errors)
        if not each:
            layout.write(batches, stream, inputs.engine.analyzers)
    outcome.exit(len(inputs.files))
