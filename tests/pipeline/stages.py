"""Runs the rules from `sample` to `weights` in this process, with every target in one batch."""

from importlib import import_module

from phi_core.atomic import write_text
from phi_core.pipeline import layout
from phi_core.pipeline.control.settings import load_config
from phi_core.pipeline.job import Job
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.items import read_items
from phi_core.pipeline.storage.tables import read_manifest

_RULES = ("simulate", "sample", "fetch", *STAMP_RULES)
_NOWHERE = "http://127.0.0.1:9"  # in place of the real servers, which no test may reach


def run_until(last, out, targets=None, **settings):
    settings = {"sdss_root": _NOWHERE, "sample": {"skyserver": _NOWHERE}, "batches": 1} | settings
    config = load_config({"out": out, "targets": targets, **settings})
    write_text(out / layout.CONFIG, config.model_dump_json())
    for rule in _RULES[1 if targets else 0 : _RULES.index(last) + 1]:
        shares = [{"band": band, "batch": 0} for band in config.bands] if rule in STAMP_RULES else [{}]
        for share in shares:
            import_module(f"phi_core.pipeline.rules.{rule}").run(Job(rule, config, **share))
    return config


def make_stamps(out, targets=None, **settings):
    """The finished items, by id."""
    run_until("weights", out, targets, **settings)
    return items_of(out)


def items_of(out, band=None):
    return {item.id: item for item in read_items(out, STAMP_RULES, ("priors",), band)}


def flags_of(out, name):
    texts = (read_manifest(out, rule).set_index("id").loc[name, "flags"] for rule in STAMP_RULES)
    return set(",".join(texts).split(",")) - {""}
