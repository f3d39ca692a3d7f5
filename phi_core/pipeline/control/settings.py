"""From config files and flags to a checked `Config`."""

import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from phi_core.errors import InputError
from phi_core.pipeline.config import Config

_USUAL_FILE = Path("config/config.yaml")  # of a clone, or of a folder from `phi init`


def load_config(settings: Mapping[str, Any]) -> Config:
    """Validate settings, or raise an InputError that names the first wrong key."""
    # A heading with nothing under it reads as None.
    given = {key: value for key, value in settings.items() if value is not None}
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise InputError(_describe(error.errors()[0])) from None


def _describe(error: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in error["loc"] if "[" not in str(part))  # less a union's branch
    if error["type"] == "extra_forbidden":
        similar = difflib.get_close_matches(key, _known_keys(), n=1)
        return f"unknown config key '{key}'" + (f"; did you mean '{similar[0]}'?" if similar else "")
    message = error["msg"].removeprefix("Value error, ")
    if not key:
        return message
    return f"config key '{key}' is {error['input']!r}: {message[0].lower()}{message[1:]}"


def _known_keys() -> list[str]:
    defaults = Config().model_dump()
    sections = {name: keys for name, keys in defaults.items() if isinstance(keys, dict)}
    return [*defaults, *(f"{name}.{key}" for name, keys in sections.items() for key in keys)]


def read_config_file(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"the config file {path} does not exist") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} holds no settings, such as `band: r`")
    return settings


def gather_settings(files: Sequence[Path], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the config files or, without any, of `config/config.yaml` if it exists; then `overrides`."""
    from snakemake.utils import update_config  # slow to import, and `phi check` has no use for it

    usual = [_USUAL_FILE] if _USUAL_FILE.exists() else []
    settings: dict[str, Any] = {}
    for layer in (*map(read_config_file, files or usual), overrides):
        update_config(settings, layer)
    return settings
