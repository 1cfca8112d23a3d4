"""`mistream doctor`."""

import platform
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

import click

from mistream.cli.options import engine_options, open_engine


@click.command()
@engine_options
def doctor(**flags: Any) -> None:
    """Check the installation: which model loads, and where it really runs."""
    from mistream import runtime
    from mistream.examples import example_turns

    engine = open_engine(**flags)
    errors = [event["message"] for event in engine.run(example_turns("listening")) if event["type"] == "error"]
    if all(any(distributions(name=name)) for name in ("onnxruntime", "onnxruntime-gpu")):
        errors.append("onnxruntime and onnxruntime-gpu overwrite each other; uninstall both, then install one")
    device = "cuda" if "cuda" in engine.runtime.placements.values() else "cpu"
    graphs = [
        f"{Path(path).name} on {graph.device}{graph.detail and f' ({graph.detail})'}"
        for path, graph in engine.runtime.graphs.items()
    ]
    refused = f" ({'not every graph' if device == 'cuda' else 'not CUDA'}: {engine.runtime.no_cuda})"
    facts = {
        "mistream": f"{version('mistream')}, Python {platform.python_version()}, {platform.machine()}",
        "onnxruntime": f"{runtime.VERSION}, telemetry off",
        "device": device + refused if engine.runtime.no_cuda else device,
        "provider": runtime.PROVIDERS[device],
        "threads": engine.runtime.threads,
        "model": f"{engine.model}, hashes match, in {engine.bundle.folder}",
        "graphs": ", ".join(graphs),
        "analyzers": ", ".join(engine.analyzers),
        "trial run": "; ".join(dict.fromkeys(errors)) or "ok",
    }
    for name, fact in facts.items():
        click.echo(f"{name:<12} {fact}")
    if errors:
        raise click.exceptions.Exit(1)
