"""Writes docs/config.md and config/config.yaml from the schema: `make docs`."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from phi_core.pipeline.config import Config

_INTRODUCTION = """\
# Configuration

<!-- Generated from phi_core/pipeline/config.py by `make docs`. -->

Settings come from `config/config.yaml` in the current folder (`phi init DIR` writes one), or from the file
named by `--configfile`. `--config seed=1 'fit={sky: 0}'` overrides the file, and `phi run`'s own flags
override both. Relative paths start from the folder where the command is typed. An unknown key is an error.
`OUT/config.json` records what a run used.
"""


def _sections() -> Iterator[tuple[str, type[BaseModel]]]:
    for name, field in Config.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield name, field.annotation


def _keys(model: type[BaseModel]) -> Iterator[tuple[str, str, str]]:
    """The name, default (as YAML) and description of each key that is not a section."""
    sections = dict(_sections()) if model is Config else {}
    for name, field in model.model_fields.items():
        if name not in sections:
            default: Any = to_jsonable_python(field.get_default(call_default_factory=True))
            yield name, json.dumps(default).replace('"', ""), field.description or ""


def _summary(model: type[BaseModel]) -> str:
    return " ".join((model.__doc__ or "").split("\n\n")[0].split())


def _table(model: type[BaseModel]) -> str:
    rows = "".join(f"| `{name}` | `{default}` | {meaning} |\n" for name, default, meaning in _keys(model))
    return f"| Key | Default | Meaning |\n|---|---|---|\n{rows}"


def markdown() -> str:
    sections = [
        f"## `{name}`\n\n{_summary(model)}\n\n{_table(model)}"
        for name, model in _sections()
        if model.model_fields
    ]
    return "\n".join([_INTRODUCTION, _table(Config), *sections])


def _comment(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 110, initial_indent=f"{indent}## ", subsequent_indent=f"{indent}## ") + "\n"


def _yaml_keys(model: type[BaseModel], indent: str) -> str:
    return "".join(
        f"{_comment(text, indent)}{indent}# {name}: {default}\n" for name, default, text in _keys(model)
    )


def yaml_template() -> str:
    """Every key at its default, commented out, under section headings that are live."""
    heading = _comment(f"Remove a key's single # to change it from the default shown. {_summary(Config)}")
    sections = [
        f"{_comment(_summary(model))}{name}:\n{_yaml_keys(model, '  ')}"
        for name, model in _sections()
        if model.model_fields
    ]
    return "\n".join([heading, _yaml_keys(Config, ""), *sections])


if __name__ == "__main__":
    Path("docs/config.md").write_text(markdown(), encoding="utf-8")
    Path("config/config.yaml").write_text(yaml_template(), encoding="utf-8")
