"""Eddyline, a lattice Boltzmann flow solver. All quantities are in SI units.

simulation = eddyline.Simulation(eddyline.Case("car.toml"))
drag = simulation.run()["bodies"]["car"]["cd"]
"""

from eddyline import _core
from eddyline._case import Case
from eddyline._errors import CaseWarning, DivergedError, Error, InputError, MachineError
from eddyline._results import Load, Movement, Summary
from eddyline._simulation import Simulation

__all__ = [
    "Case",
    "CaseWarning",
    "DivergedError",
    "Error",
    "InputError",
    "Load",
    "MachineError",
    "Movement",
    "Simulation",
    "Summary",
]
__version__: str = _core.version

# So that tracebacks and help() give the names that users write.
for _name in __all__:
    globals()[_name].__module__ = __name__
