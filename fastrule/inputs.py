"""Users' text files, and the error that any bad input raises."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


class InputError(ValueError):
    """The user's input is at fault. Commands print the message without a traceback."""


@dataclass(frozen=True)
class TextFile:
    """A file's text with the name that errors cite. It travels to workers, which need no shared disk."""

    name: str
    text: str = field(repr=False)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "TextFile":
        try:
            return cls(str(path), Path(path).read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {message}")


def validated(model: type[Model], values: dict[str, Any]) -> Model:
    """The model of these values, or an InputError that names the key at fault."""
    from pydantic import ValidationError  # here, so that `fastrule --help` stays quick

    try:
        return model(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = f"{fault['loc'][0]} = {fault['input']!r}: " if fault["loc"] else ""
        raise InputError(key + fault["msg"].removeprefix("Value error, ")) from None
