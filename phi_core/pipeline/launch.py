"""`phi run`: Snakemake's own command line, pointed at the shipped Snakefile."""

import json
import os
from pathlib import Path

from snakemake import cli

from phi_core.pipeline.config import read_config_file
from phi_core.pipeline.plan import FLAGS_VARIABLE
from phi_core.pipeline.resources import PROFILES, SNAKEFILE


def launch(settings: dict[str, str], flags: list[str]) -> int:
    """Run the workflow with Snakemake's `flags`. `settings` outrank those of any config file."""
    os.environ[FLAGS_VARIABLE] = json.dumps(settings)
    parser, arguments = cli.parse_args(["--snakefile", str(SNAKEFILE), *_with_shipped_profiles(flags)])
    for path in arguments.configfile or ():
        read_config_file(Path(path))
    if arguments.cores is None and arguments.jobs is None:
        arguments.cores = cli.parse_cores("all")
    return 0 if cli.args_to_api(arguments, parser) else 1


def _with_shipped_profiles(flags: list[str]) -> list[str]:
    """Let `--profile slurm` and `--profile profiles/slurm` work in a folder that has no such profile."""
    flags = [
        word for flag in flags for word in (flag.split("=", 1) if flag.startswith("--profile=") else [flag])
    ]
    return [
        _find_profile(flag) if before == "--profile" else flag
        for before, flag in zip(["", *flags], flags, strict=False)
    ]


def _find_profile(name: str) -> str:
    places = (Path(name), Path("profiles", name), PROFILES.parent / name, PROFILES / name)
    return next((str(place) for place in places if place.exists()), name)
