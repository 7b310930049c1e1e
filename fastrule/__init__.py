"""Fast simulation of RuleNet and simple recurrent networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastrule.inputs import InputError as InputError

# Names load on first use, so that the command line and workers import only what they need.
_HOMES = {
    "InputError": "fastrule.inputs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastrule' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
