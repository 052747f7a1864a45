import json
import operator
import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eddyline import _core
from eddyline._errors import InputError
from eddyline._toml import Writer

Path = str | os.PathLike[str]


def level_of(facts: Mapping[str, Any], level: int) -> Mapping[str, Any]:
    """The shape, origin and cell size of the box round a level's grids."""
    levels: list[Mapping[str, Any]] = facts["levels"]
    if not 0 <= operator.index(level) < len(levels):
        raise InputError(f"level: cannot be {level}; this case has levels 0 to {len(levels) - 1}")
    return levels[level]


class Case:
    """A checked description of a flow, which never changes.

    `source` is a case file, or a dict with the same keys whose paths are relative to the current folder.
    `overrides` are as for --set, such as {"run.steps": 200}. A NumPy array, indexed by x, y and z, may stand
    for initial.velocity, one of its components, initial.pressure, or a body's voxels.
    """

    def __init__(
        self, source: Path | Mapping[str, object], overrides: Mapping[str, object] | None = None
    ) -> None:
        if isinstance(source, Mapping):
            writer = Writer()
            draft = _core.Draft.parse(writer.document(source), ".").changed([], writer.arrays)
        else:
            draft = _core.Draft.load(os.fspath(source))
        self._check(draft, {} if overrides is None else overrides)

    def replace(self, overrides: Mapping[str, object]) -> Self:
        """This case with further overrides."""
        case = type(self).__new__(type(self))
        case._check(self._draft, overrides)
        return case

    @property
    def shape(self) -> tuple[int, ...]:
        """The cells along x, y and, in 3D, z."""
        return tuple(self._facts["shape"])

    @property
    def cell_size(self) -> float:
        return float(self._facts["cell_size"])

    @property
    def time_step(self) -> float:
        return float(self._facts["time_step"])

    @property
    def steps(self) -> int:
        """In the whole run."""
        return int(self._facts["steps"])

    @property
    def levels(self) -> int:
        """How many sizes of cell it has. They are numbered from 0, the coarsest."""
        return len(self._facts["levels"])

    def cell_centers(self, level: int = 0) -> tuple[NDArray[np.float64], ...]:
        """x, y and, in 3D, z of every cell, as read-only arrays of the grid's shape that take no memory.

        A finer level has the cells of the least box round its grids.
        """
        box = level_of(self._facts, level)
        axes = [
            origin + (np.arange(count) + 0.5) * box["cell_size"]
            for origin, count in zip(box["origin"], box["shape"], strict=True)
        ]
        return tuple(np.broadcast_to(axis, box["shape"]) for axis in np.ix_(*axes))

    def __repr__(self) -> str:
        return f"<eddyline.Case of {' x '.join(map(str, self.shape))} cells and {self.steps} steps>"

    def _check(self, draft: _core.Draft, overrides: Mapping[str, object]) -> None:
        if not isinstance(overrides, Mapping):
            raise TypeError(f'overrides are a dict, such as {{"run.steps": 200}}, not {overrides!r}')
        writer = Writer()
        settings = []
        for key, value in overrides.items():
            if not isinstance(key, str) or "=" in key or not key.isprintable():
                raise InputError(
                    f'overrides: {key!r} is no key; write section.key, as in {{"run.steps": 200}}'
                )
            settings.append(f"{key}={writer.value(value, key)}")
        self._draft = draft.changed(settings, writer.arrays)
        self._native = _core.Case.of(self._draft)
        self._facts: dict[str, Any] = json.loads(self._native.describe())
