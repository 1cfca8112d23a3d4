"""Finds the transcripts under some paths, and gives each a session name of its own."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path


def _walk(folder: Path) -> Iterator[Path]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        # Word and Excel keep a lock file named ~$… beside an open document.
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
    yield from (Path(error.filename) for error in unreadable)


def find_files(paths: Iterable[Path], suffixes: Collection[str], notify: Callable[[str], object]) -> list[Path]:
    """Each file once. A folder that cannot be read or holds no transcript stands for itself, to be reported."""
    files: dict[str, Path] = {}
    for path in paths:
        found = [path]
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where access is denied.
            every = list(_walk(path))
            found = [one for one in every if one.is_dir() or (one.suffix.lower() in suffixes and one.is_file())]
            if passed := Counter(one.suffix.lower() or "no extension" for one in {*every} - {*found}):
                kinds = ", ".join(f"{suffix} ({count})" for suffix, count in sorted(passed.items()))
                notify(f"{path}: skipped files of other kinds: {kinds}")
        for file in found or [path]:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def _name(path: Path, with_suffix: bool, depth: int) -> str:
    parts = Path(os.path.abspath(path)).parent.parts[1:]  # noqa: PTH100 - resolve() would follow links.
    name = "/".join([*parts[len(parts) - min(depth, len(parts)) :], path.name if with_suffix else path.stem])
    return name.encode(errors="replace").decode()


def session_names(files: Collection[Path]) -> dict[Path, str]:
    """A file's name without its extension. On a clash, the extension or as many folders as it takes are added."""
    twins = Counter((file.parent, file.stem) for file in files)
    depths = dict.fromkeys(files, 0)
    while True:
        names = {file: _name(file, twins[file.parent, file.stem] > 1, depth) for file, depth in depths.items()}
        uses = Counter(names.values())
        clashing = [file for file in files if uses[names[file]] > 1 and depths[file] < len(file.absolute().parts)]
        if not clashing:
            return names
        for file in clashing:
            depths[file] += 1
