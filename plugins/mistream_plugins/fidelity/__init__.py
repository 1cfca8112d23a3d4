"""The fidelity analyzer: MITI and MISC scores and talk share, from people's codes or the model's."""

from mistream import AnalyzerSpec, hookimpl
from mistream_plugins.fidelity.analyzer import Fidelity, Options


@hookimpl
def mistream_analyzers() -> list[AnalyzerSpec]:
    return [AnalyzerSpec("fidelity", Fidelity, requires=["misc"], options=Options)]
