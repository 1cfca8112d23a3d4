"""Keeps each finished step of a run, so that a stopped run goes on from there."""

import hashlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import msgspec
import torch


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()[:16]


@dataclass(frozen=True)
class Cache:
    folder: Path
    seed: int
    key: str = ""

    def given(self, *inputs: object) -> Cache:
        """For steps that also depend on these settings or data."""
        return Cache(self.folder, self.seed, _digest(self.key, inputs))

    def step[T](self, name: str, compute: Callable[[], T]) -> T:
        """The result must be tensors and plain containers. Each step is seeded, so their order does not matter."""
        path = self.folder / f"{name}-{_digest(self.key, self.seed)}.pt"
        if not path.exists():
            print(f"training {name}", file=sys.stderr)
            torch.manual_seed(int(_digest(name, self.seed), 16))
            self.folder.mkdir(parents=True, exist_ok=True)
            torch.save(compute(), path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        return cast(T, torch.load(path, weights_only=True))
