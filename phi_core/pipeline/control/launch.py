"""`phi run`: Snakemake's own command line, pointed at the shipped Snakefile."""

from contextlib import chdir
from pathlib import Path

from snakemake import cli
from snakemake.exceptions import CliException

from phi_core.errors import InputError
from phi_core.pipeline.control.driver import LAUNCHED
from phi_core.pipeline.control.plan import make_plan
from phi_core.pipeline.control.resources import PROFILES, SNAKEFILE
from phi_core.pipeline.control.settings import gather_settings


def launch(settings: dict[str, str], flags: list[str]) -> int:
    """Run the workflow with Snakemake's `flags`. `settings` outrank those of any config file."""
    try:
        parser, arguments = cli.parse_args(["--snakefile", str(SNAKEFILE), *_with_shipped_profiles(flags)])
        overrides = cli.parse_config(arguments.config) | settings
    except (CliException, ValueError) as error:
        raise InputError(str(error)) from None
    files = [Path(name).absolute() for name in arguments.configfile or ()]
    with chdir(arguments.directory or "."):
        plan = make_plan(gather_settings(files, overrides))
    LAUNCHED.set(plan)
    # The plan now holds every setting, and Snakemake keeps even its own log in the output folder.
    arguments.config, arguments.configfile, arguments.directory = [], [], plan.config.out
    plan.config.out.mkdir(parents=True, exist_ok=True)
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
    return next((str(place.absolute()) for place in places if place.exists()), name)
