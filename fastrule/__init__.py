"""Fast simulation of RuleNet and simple recurrent networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastrule.experiments import run_of as run_of
    from fastrule.experiments import sweep as sweep
    from fastrule.experiments import variant_of as variant_of
    from fastrule.experiments._rebuild import rebuild as rebuild
    from fastrule.inputs import InputError as InputError
    from fastrule.languages.choice import load_language as load_language
    from fastrule.report.formats import render as render
    from fastrule.report.plots import plot as plot
    from fastrule.report.tables import table as table
    from fastrule.rulenet.estimator import RuleNet as RuleNet
    from fastrule.rules import RuleBase as RuleBase
    from fastrule.srn.estimator import SRN as SRN
    from fastrule.sweeper.experiment import Column as Column
    from fastrule.sweeper.experiment import Experiment as Experiment
    from fastrule.sweeper.experiment import Params as Params
    from fastrule.sweeper.experiment import Results as Results
    from fastrule.sweeper.experiment import Run as Run
    from fastrule.sweeper.frames import load as load
    from fastrule.sweeper.frames import load_curves as load_curves

# Names load on first use, so that the command line and workers import only what they need.
_HOMES = {
    "InputError": "fastrule.inputs",
    "RuleBase": "fastrule.rules",
    "load_language": "fastrule.languages.choice",
    "RuleNet": "fastrule.rulenet.estimator",
    "SRN": "fastrule.srn.estimator",
    "Column": "fastrule.sweeper.experiment",
    "Experiment": "fastrule.sweeper.experiment",
    "Params": "fastrule.sweeper.experiment",
    "Results": "fastrule.sweeper.experiment",
    "Run": "fastrule.sweeper.experiment",
    "load": "fastrule.sweeper.frames",
    "load_curves": "fastrule.sweeper.frames",
    "run_of": "fastrule.experiments",
    "sweep": "fastrule.experiments",
    "variant_of": "fastrule.experiments",
    "rebuild": "fastrule.experiments._rebuild",
    "table": "fastrule.report.tables",
    "render": "fastrule.report.formats",
    "plot": "fastrule.report.plots",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastrule' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
