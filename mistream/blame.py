"""Says which plugin failed, and where."""

import contextlib
import traceback
from collections.abc import Iterator
from pathlib import Path

from mistream.errors import MistreamError, UsageError

_NOT_A_PLUGIN = (str(Path(__file__).parent / "_")[:-1], str(Path(contextlib.__file__).parent / "importlib"), "<")


class ContractError(Exception):
    """An analyzer gave something that the contract does not allow. The message holds no speech."""


class AnalyzerError(UsageError):
    """One analyzer cannot start."""

    def __init__(self, analyzer: str, message: str) -> None:
        super().__init__(analyzer, message)  # Both, so that it can be pickled on its way from a worker.
        self.analyzer = analyzer

    def __str__(self) -> str:
        return str(self.args[1])


def place_of(error: BaseException) -> str:
    """The last line that ran of the plugin's own file, which says more than a line deep in a library that it called."""
    lines = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    foreign = (file for file, _ in lines if not file.startswith(_NOT_A_PLUGIN) and file != contextlib.__file__)
    own = next((file for file in foreign if Path(file).parent.name != "pluggy"), None)
    return f" at {Path(own).name}:{dict(lines)[own]}" if own else ""


@contextlib.contextmanager
def blamed(what: str) -> Iterator[None]:
    """Makes a usage error of whatever a plugin raises as it starts. It has met no speech, so its words are kept."""
    try:
        yield
    except KeyboardInterrupt, MistreamError:
        raise
    except ContractError as error:
        raise UsageError(f"{what}: {error}") from None
    except BaseException as error:
        raise UsageError(f"{what}: {type(error).__name__}{place_of(error)}: {error}".removesuffix(": ")) from error
