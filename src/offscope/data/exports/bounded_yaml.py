"""YAML within limits. Every scalar stays text, so that an intent `no` or `007` is kept."""

import json
import re
from typing import Any

import yaml

from offscope.data.cells import encodable
from offscope.data.duplicates import join_keys
from offscope.data.source import File
from offscope.errors import DataError

MAX_YAML_LENGTH = 20_000_000  # also once its aliases are written out
MAX_YAML_DEPTH = 50

# Rasa reads \u escapes anywhere, and emoji as two of them, which libyaml refuses. Those below
# \u00a0 could be YAML's own syntax, so they are left to it.
_ESCAPES = re.compile(r"(?<!\\)(?:\\u(?!00[0-9])[0-9a-fA-F]{4})+")
_Base: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Scalar(str):
    """Text that knows the line on which it starts."""

    line: int


class _Loader(_Base):
    def construct_scalar(self, node: yaml.ScalarNode) -> Scalar:
        scalar = Scalar(node.value)
        scalar.line = node.start_mark.line + (2 if node.style in ("|", ">") else 1)
        return scalar

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        try:
            return join_keys(self.construct_pairs(node, deep=True))
        except (TypeError, ValueError) as error:
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from error


def load_yaml(file: File) -> Any:
    text = _ESCAPES.sub(_unescaped, file.whole(MAX_YAML_LENGTH))
    try:
        _check_limits(text, file)
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise DataError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error


def _unescaped(escapes: re.Match[str]) -> str:
    return encodable(json.loads(f'"{escapes[0]}"'))


def _check_limits(text: str, file: File) -> None:
    """Walk the events, which takes no recursion and expands no alias."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, _Base):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > MAX_YAML_DEPTH:
            raise DataError(f"{file} is nested deeper than the limit of {MAX_YAML_DEPTH} levels.")
        if total > MAX_YAML_LENGTH:
            raise DataError(
                f"The aliases in {file} expand past the limit of {MAX_YAML_LENGTH:,} characters."
            )
