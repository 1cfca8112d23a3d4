"""The readers that plugins offer, and the choice of one for a file."""

from collections.abc import Collection

from mistream.contract import Record
from mistream.errors import InputError, MistreamError, UsageError
from mistream.loading import load_plugins
from mistream.printing import prints_to_stderr
from mistream.reading.contract import Reader, RoleModel, Skipped, Source


class Formats:
    """Third parties' readers are asked before the built-in ones."""

    def __init__(self, enable: Collection[str] = ()) -> None:
        plugins = sorted(load_plugins(enable), key=lambda plugin: plugin.built_in)
        offers = [offer for plugin in plugins for offer in plugin.offers("mistream_readers")]
        if strays := [offer for offer in offers if not isinstance(offer, Reader | RoleModel)]:
            raise UsageError(f"a plugin offers a {type(strays[0]).__name__} as a reader; wrap it in mistream.Reader")
        self.readers = [offer for offer in offers if isinstance(offer, Reader)]
        self.role_model = next((offer for offer in offers if isinstance(offer, RoleModel)), None)
        self.suffixes = {suffix.lower() for reader in self.readers for suffix in reader.suffixes}

    def named(self, name: str) -> Reader:
        """The reader of this name, or else the first that takes files with this extension."""
        name = name.lower()
        found = [reader for reader in self.readers if reader.name == name]
        found += [reader for reader in self.readers if f".{name}" in reader.suffixes and name != "json"]
        if not found:
            names = ", ".join(sorted(reader.name for reader in self.readers))
            raise UsageError(f"no input format is named {name}; there are {names}")
        return found[0]

    def read(self, source: Source, chosen: Reader | None) -> tuple[Reader, list[Record | Skipped]]:
        for reader in [chosen] if chosen else self.readers:
            try:
                with prints_to_stderr:
                    if chosen or reader.recognises(source):
                        return reader, list(reader.read(source))
            except MistreamError:
                raise
            except (Exception, SystemExit) as error:  # Its message could quote speech.
                raise InputError(f"the {reader.name} reader failed with {type(error).__name__}") from error
        raise InputError(
            "it is not a transcript in a format that mistream knows; save it as .docx, .xlsx, .csv or UTF-8 text"
        )
