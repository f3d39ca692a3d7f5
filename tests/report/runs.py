"""Whole runs in this process, which spares each rule's start-up."""

from importlib import import_module
from unittest.mock import patch

from phi_core.atomic import write_text
from phi_core.pipeline import layout
from phi_core.pipeline.control.settings import load_config
from phi_core.pipeline.job import Job
from phi_core.pipeline.registry import DASK_RULES, RULES, STAMP_RULES
from phi_core.pipeline.storage.stage import serial_map


def run_rules(settings, first="sample", last="report"):
    config = load_config(settings | {"batches": 1})
    write_text(config.out / layout.CONFIG, config.model_dump_json())
    rules = list(RULES)
    for rule in rules[rules.index(first) : rules.index(last) + 1]:
        module = import_module(f"phi_core.pipeline.rules.{rule}")
        if rule in STAMP_RULES:
            for band in config.bands:
                module.run(Job(rule, config, band, batch=0))
        elif rule in DASK_RULES:
            with patch.object(module, "dask_map", serial_map):
                module.run(Job(rule, config))
        else:
            module.run(Job(rule, config))
    return config.out
