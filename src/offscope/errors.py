"""Errors that a user can mend. Each message gives the cause and the cure."""

from importlib.util import find_spec


class OffscopeError(Exception):
    """The base of every error that offscope raises on purpose."""


class DataError(OffscopeError, ValueError):
    """Examples, logs, a message or a setting cannot be used as given."""


class ModelError(OffscopeError):
    """A model or an encoder cannot be read or written."""


def require_extra(extra: str, module: str, feature: str) -> None:
    """Stop with the install command unless `module` is installed."""
    if find_spec(module) is None:
        raise OffscopeError(
            f"{feature} needs the extra '{extra}'. In a clone of offscope, run: "
            f'pip install ".[{extra}]"'
        )
