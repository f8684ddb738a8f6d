"""YAML files into validated settings, with messages that give the file and the line."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.text import read_text
from binaural_asr.settings.base import Name

MAX_YAML_BYTES = 2**20
MAX_YAML_DEPTH = 20
MAX_YAML_VALUES = 100_000
"""With every alias counted in full."""
MAX_FAULTS_SHOWN = 10

Keys = tuple[str | int, ...]


def read_yaml(path: str | Path) -> Any:
    """Dicts, lists and strings. No scalar is interpreted, so the words `no`, `on` and `null` stay words."""
    return _Document(path).data


def read_grammar(path: str | Path) -> Grammar:
    return validate(Grammar, read_yaml(path), [path])


def validate[Model: BaseModel](settings: type[Model], data: Any, sources: Sequence[str | Path]) -> Model:
    """`sources` are the YAML files that the data were merged from; they are read again only to place a fault."""
    try:
        return settings.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
    # pydantic also calls a list too short when all of its items are at fault.
    faults = [
        fault
        for fault in faults
        if fault["type"] != "too_short" or not (isinstance(fault["input"], list | dict) and fault["input"])
    ] or faults
    documents = [_Document(path) for path in sources]
    raise UserError("\n".join(_describe(settings, fault, documents) for fault in faults[:MAX_FAULTS_SHOWN]))


class _Document:
    """One YAML file: its data, and the line and value under each chain of keys."""

    def __init__(self, path: str | Path) -> None:
        self.path = path
        self.entries: dict[Keys, tuple[int, Any]] = {}
        self._values = 0
        text = read_text(path, MAX_YAML_BYTES)
        try:
            self._refuse_deep_nesting(text)
            root = yaml.compose(text, yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            cause = ", ".join(filter(None, [error.context, error.problem]))
            nearby = "".join(text.split("\n")[max(line - 1, 0) : line + 1])
            hint = "; use plain spaces, not tabs or no-break spaces" if {"\t", "\xa0"} & set(nearby) else ""
            raise UserError(f"{path}:{line + 1}: not valid YAML: {cause}{hint}") from None
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position)
            raise UserError(f"{path}:{line + 1}: not valid YAML: {error.reason}") from None
        self.data = {} if root is None else self._convert(root, (), 1)

    def _refuse_deep_nesting(self, text: str) -> None:
        """Composing recurses, so the depth is checked first, on the flat stream of events."""
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            self._check_depth(depth, event.start_mark.line + 1 if event.start_mark else 1)

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_YAML_DEPTH:
            raise UserError(f"{self.path}:{line}: nested deeper than the limit of {MAX_YAML_DEPTH} levels")

    def _convert(self, node: yaml.Node, keys: Keys, line: int) -> Any:
        self._check_depth(len(keys), line)
        self._values += 1
        if self._values > MAX_YAML_VALUES:
            raise UserError(f"{self.path}:{line}: more than the limit of {MAX_YAML_VALUES} values, counting aliases")
        value = node.value
        if isinstance(node, yaml.SequenceNode):
            value = [self._convert(item, (*keys, i), item.start_mark.line + 1) for i, item in enumerate(node.value)]
        elif isinstance(node, yaml.MappingNode):
            value = self._convert_mapping(node, keys)
        self.entries[keys] = line, value
        return value

    def _convert_mapping(self, node: yaml.MappingNode, keys: Keys) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, item in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{self.path}:{line}: a key must be plain text")
            if key.value in mapping:
                first_line, _ = self.entries[*keys, key.value]
                raise UserError(f"{self.path}:{line}: '{key.value}' is given twice; it is also on line {first_line}")
            mapping[key.value] = self._convert(item, (*keys, key.value), line)
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise UserError(f"{self.path}:{self.entries[*keys, '<<'][0]}: '<<' must name a mapping")
            mapping = defaults | mapping
        return mapping

    def nearest(self, location: Keys) -> Keys:
        """As much of pydantic's location as this file has. The labels of union members are in no file."""
        keys: Keys = ()
        for key in location:
            if (*keys, key) in self.entries:
                keys = (*keys, key)
        return keys


def _describe(settings: type[BaseModel], fault: Mapping[str, Any], documents: Sequence[_Document]) -> str:
    location, given = fault["loc"], fault["input"]
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        similar = get_close_matches(str(location[-1]), _field_names(settings), n=1)
        cause = "unknown key" + "".join(f"; did you mean '{name}'?" for name in similar if name != location[-1])
    elif fault["type"] == "missing":
        cause = "this key is needed"
    elif fault["type"] in ("model_type", "dict_type"):
        cause = "expected lines of the form 'key: value'"
    elif fault["type"] == "string_pattern_mismatch" and fault["ctx"]["pattern"] == get_args(Name)[1].pattern:
        cause = f"a name is a letter or digit, then any of A-Z, a-z, 0-9 and _.+-, not '{given[:80]}'"
    elif isinstance(given, str) and fault["type"] != "value_error":
        cause = f"{cause.replace('valid tuple', 'list')}, not '{given[:80]}'"
    place = []
    if documents:

        def fit(document: _Document) -> tuple[bool, int]:
            keys = document.nearest(location)
            return document.entries.get(keys, (1, None))[1] == given, len(keys)

        document = max(documents, key=fit)
        line, _ = document.entries.get(document.nearest(location), (1, None))
        place = [f"{document.path}:{line}"]
    return ": ".join(filter(None, [*place, ".".join(map(str, location)), cause]))


def _field_names(settings: type[BaseModel]) -> list[str]:
    """The keys of a model and of all the models inside it."""
    names = []
    pending: list[Any] = [settings]
    seen = []
    while pending:
        annotation = pending.pop()
        pending += get_args(annotation)
        if hasattr(annotation, "model_fields") and annotation not in seen:
            seen.append(annotation)
            names += annotation.model_fields
            pending += (field.annotation for field in annotation.model_fields.values())
    return names
