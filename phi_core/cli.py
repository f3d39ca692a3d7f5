"""The `phi` command. Handlers import what they need, so that `phi --help` stays quick."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phi_core import __version__
from phi_core.errors import InputError
from phi_core.pipeline.environment import collect_garbage_seldom
from phi_core.single.arguments import add_arguments as add_fit_arguments

Commands = Any  # argparse's sub-parser collection has no public type


def _add_run(commands: Commands) -> None:
    parser = commands.add_parser(
        "run",
        help="run the workflow on a table of galaxies",
        description="Run the workflow. Without targets, it generates and analyses a mock survey.",
        epilog="Other flags go to Snakemake: --configfile FILE, --cores N, --profile slurm, -n (dry run), "
        "-R RULE (recompute a rule), --until RULE, --config KEY=VALUE.",
        allow_abbrev=False,
    )
    parser.add_argument("--targets", metavar="TABLE", help="table of galaxies")
    parser.add_argument("--sdss-root", metavar="DIR_OR_URL", help="the SDSS archive, or a mirror of it")
    parser.add_argument("--band", help="band to fit (default: r)")
    parser.add_argument("--out", metavar="DIR", help="output folder (default: out)")
    parser.set_defaults(handler=_run)


def _run(arguments: argparse.Namespace) -> int:
    from phi_core.pipeline.control.launch import launch

    flags = {name: getattr(arguments, name) for name in ("targets", "sdss_root", "band", "out")}
    return launch({name: value for name, value in flags.items() if value is not None}, arguments.others)


def _add_fit(commands: Commands) -> None:
    parser = commands.add_parser(
        "fit",
        help="fit one galaxy, from an image or a GALFIT or Imfit file",
        description="Fit one galaxy. An image and a PSF are enough: the rest is measured, and stated.",
        usage="phi fit IMAGE --psf FILE --out DIR [options]",
        allow_abbrev=False,
    )
    add_fit_arguments(parser)
    parser.set_defaults(handler=_fit)


def _fit(arguments: argparse.Namespace) -> None:
    from phi_core.single.command import run

    run(arguments)


def _add_init(commands: Commands) -> None:
    parser = commands.add_parser("init", help="write a config and profiles to edit")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.set_defaults(handler=_init)


def _init(arguments: argparse.Namespace) -> None:
    from phi_core.pipeline.control.resources import init

    for path in init(arguments.folder):
        print(f"Wrote {path}")
    print(f"Set `targets` in config/config.yaml. Then, in {arguments.folder}: phi run [--profile slurm]")


def _add_check(commands: Commands) -> None:
    parser = commands.add_parser("check", help="show how a table is read, and what a run on it would cost")
    parser.add_argument("targets", metavar="TABLE", help="table of galaxies, folder of images, or query")
    parser.add_argument("--configfile", metavar="FILE", type=Path, help="the run's other settings")
    parser.add_argument("--sdss-root", metavar="DIR_OR_URL", help="the SDSS archive, or a mirror of it")
    parser.add_argument("--band", help="band to fit (default: r)")
    parser.set_defaults(handler=_check)


def _check(arguments: argparse.Namespace) -> None:
    from phi_core.pipeline.control.check import describe_targets
    from phi_core.pipeline.control.settings import load_config, read_config_file

    settings = read_config_file(arguments.configfile) if arguments.configfile else {}
    flags = {name: value for name in ("targets", "sdss_root", "band") if (value := getattr(arguments, name))}
    print("\n".join(describe_targets(load_config(settings | flags))))


def _add_status(commands: Commands) -> None:
    parser = commands.add_parser("status", help="show a run's progress, and its failures by cause")
    parser.add_argument("out", metavar="OUT", type=Path)
    parser.set_defaults(handler=_status)


def _status(arguments: argparse.Namespace) -> None:
    from phi_core.pipeline.control.status import describe_run

    print("\n".join(describe_run(arguments.out)))


def _add_galaxy(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("out", metavar="OUT", type=Path)
    parser.add_argument("id", metavar="ID", help="the galaxy's id in the catalogue")
    parser.add_argument("--to", metavar="DIR", type=Path, help=f"where to write (default: {default})")


def _add_show(commands: Commands) -> None:
    parser = commands.add_parser("show", help="draw one galaxy's page of figures, and print its path")
    _add_galaxy(parser, "OUT/report")
    parser.add_argument("--pdf", action="store_true", help="also write each figure as a PDF")
    parser.set_defaults(handler=_show)


def _show(arguments: argparse.Namespace) -> None:
    from phi_core.pipeline.outputs.site import show

    print(show(arguments.out, arguments.id, arguments.to, arguments.pdf))


def _add_export(commands: Commands) -> None:
    parser = commands.add_parser("export", help="write one galaxy's image, sigma, mask and PSF as FITS")
    _add_galaxy(parser, "a folder in OUT/export")
    parser.add_argument("--band", help="one of the run's extra bands (default: the fitted band)")
    parser.set_defaults(handler=_export)


def _export(arguments: argparse.Namespace) -> None:
    from phi_core.pipeline.outputs.export import export

    print(*export(arguments.out, arguments.id, arguments.to, arguments.band), sep="\n")


def _add_clean(commands: Commands) -> None:
    parser = commands.add_parser("clean", help="list stored results that nothing uses, then remove them")
    parser.add_argument("out", metavar="OUT", type=Path)
    parser.add_argument("-y", "--yes", action="store_true", help="remove them without asking")
    parser.set_defaults(handler=_clean)


def _clean(arguments: argparse.Namespace) -> None:
    from phi_core.pipeline.control.clean import clean

    clean(arguments.out, confirm=lambda: arguments.yes or _ask("Remove them?"))


def _ask(question: str) -> bool:
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print("\nNothing was removed; add --yes to remove without asking.")
        return False


_COMMANDS = (
    _add_run,
    _add_fit,
    _add_init,
    _add_check,
    _add_status,
    _add_show,
    _add_export,
    _add_clean,
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="phi", description="Bayesian bulge-disc decomposition and shapelet morphology of galaxies."
    )
    parser.add_argument("--version", action="version", version=f"phi {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add_command in _COMMANDS:
        add_command(commands)
    arguments, others = parser.parse_known_args(argv)
    if others and arguments.handler is not _run:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.others = others
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an ASCII terminal cannot show every name
    collect_garbage_seldom()
    try:
        return arguments.handler(arguments) or 0
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
