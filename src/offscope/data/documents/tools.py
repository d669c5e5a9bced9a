"""Tool definitions and OpenAPI operations, as the words that describe them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from offscope.data.documents.markdown import inline_blocks
from offscope.data.documents.records import Block, Page

# What OpenAI, Anthropic and MCP call the parameters.
_SCHEMAS = ("parameters", "input_schema", "inputSchema")
_METHODS = ("get", "put", "post", "delete", "patch")
_NESTED = ("items", "anyOf", "oneOf", "allOf", "schema", "requestBody", "json", *_SCHEMAS)
_WORD_BREAK = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+")
_NAMED_VALUES = 20  # a longer list is of codes, such as countries


def in_words(name: str) -> str:
    """getHTTPStatus and get_HTTP_status as "get HTTP status"."""
    words = _WORD_BREAK.sub(" ", name).split()
    return " ".join(word if word.isupper() else word.lower() for word in words)


def is_tool(value: Mapping[Any, Any], listed: bool) -> bool:
    """`listed` says that it stands among tools, where it may do without parameters."""
    described = (listed or value.get("type") == "function") and "description" in value
    return isinstance(value.get("name"), str) and (described or any(k in value for k in _SCHEMAS))


def tool_page(tool: Mapping[Any, Any], source: str) -> Page:
    schema = next((tool[key] for key in _SCHEMAS if key in tool), None)
    return _page(tool["name"], tool, source, list(_parameters(schema, schema, set())))


def api_pages(api: Mapping[Any, Any], source: str) -> Iterator[Page]:
    info = _mapping(api.get("info"))
    if about := _descriptions(info):
        title = str(info.get("title") or source)
        yield Page(source, [Block(title, "heading", 1), *about], topic=title)
    seen: set[int] = set()  # a schema that many operations share is read with the first
    for path, item in _mapping(api["paths"]).items():
        item = _resolved(item, api)
        for method in _METHODS:
            if operation := _mapping(item.get(method)):
                name = operation.get("operationId") or f"{method.upper()} {path}"
                schemas = [item.get("parameters"), *map(operation.get, _NESTED)]
                yield _page(str(name), operation, source, list(_parameters(schemas, api, seen)))


def _page(name: str, tool: Mapping[Any, Any], source: str, parameters: list[Block]) -> Page:
    words = in_words(name)
    blocks = [Block(words, "heading", 1), Block(f"{words[:1].upper()}{words[1:]}.")]
    return Page(source, blocks + _descriptions(tool) + parameters, "tool", name)


def _descriptions(node: Mapping[Any, Any]) -> list[Block]:
    texts = dict.fromkeys(
        t for t in map(node.get, ("summary", "description")) if isinstance(t, str)
    )
    return [block for text in texts for block in inline_blocks(text)]


def _parameters(schema: Any, root: Any, seen: set[int]) -> Iterator[Block]:
    waiting: list[tuple[str, Any]] = [("", schema)]
    while waiting:
        name, node = waiting.pop()
        if isinstance(node, list):
            waiting += [(name, item) for item in reversed(node)]
        node = _resolved(node, root)
        if not node or id(node) in seen or node.get("in") in ("header", "cookie"):
            continue
        seen.add(id(node))
        name = in_words(str(node["name"] if "in" in node and "name" in node else name))
        yield from _descriptions(node) or [Block(name)] * bool(name)
        if isinstance(values := node.get("enum"), list) and len(values) <= _NAMED_VALUES:
            yield Block(", ".join(in_words(value) for value in values if isinstance(value, str)))
        waiting += reversed([*_mapping(node.get("properties")).items()])
        inner = [*map(node.get, _NESTED), *_mapping(node.get("content")).values()]
        waiting += [("", value) for value in inner if value]


def _resolved(node: Any, root: Any) -> Mapping[Any, Any]:
    """What a `$ref` points to, if that is in the same file."""
    pointer = _mapping(node).get("$ref")
    if not isinstance(pointer, str) or not pointer.startswith("#/"):
        return _mapping(node)
    for key in pointer[2:].split("/"):
        root = _mapping(root).get(unquote(key).replace("~1", "/").replace("~0", "~"))
    return _mapping(root)


def _mapping(value: Any) -> Mapping[Any, Any]:
    return value if isinstance(value, Mapping) else {}
