"""Runs one job of one rule, inside a run's output folder. Snakemake calls this."""

import argparse
import gc
import os
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import TextIO

from phi_core.errors import InputError
from phi_core.pipeline.environment import WORKER_ENVIRONMENT, collect_garbage_seldom


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m phi_core.pipeline", description=__doc__)
    parser.add_argument("rule")
    parser.add_argument("--band", default="")
    parser.add_argument("--batch", type=int)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--log", type=Path)
    parser.add_argument("--inputs", type=Path, nargs="*", default=[])
    parser.add_argument("--outputs", type=Path, nargs="*", default=[])
    arguments = parser.parse_args()
    os.environ.update(WORKER_ENVIRONMENT)
    collect_garbage_seldom()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # at a walltime, save and cancel workers
    console = _log_to(arguments.log) if arguments.log else sys.stderr
    try:
        _run(arguments, console)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        expected = isinstance(error, InputError | OSError)
        cause = str(error) if expected else f"{type(error).__name__}: {error}"
        print(f"error in {arguments.rule}: {cause}", file=console, flush=True)
        if arguments.log or not expected:
            traceback.print_exc()
        return 1
    return 0


def _log_to(log: Path) -> TextIO:
    """Send all output, that of child processes too, to a file; return what was standard error."""
    console = os.fdopen(os.dup(2), "w")
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    return console


def _run(arguments: argparse.Namespace, console: TextIO) -> None:
    from phi_core.pipeline.config import read_run_config
    from phi_core.pipeline.control.locks import job_lock
    from phi_core.pipeline.control.staleness import write_receipt
    from phi_core.pipeline.job import Job

    config = read_run_config(Path.cwd())
    job = Job(
        arguments.rule, config, arguments.band, arguments.batch, arguments.threads, arguments.inputs, console
    )
    with job_lock(job.out, job.part):
        rule = import_module(f"phi_core.pipeline.rules.{job.rule}")
        gc.freeze()  # or each collection would walk every imported module
        rule.run(job)
        write_receipt(job.out, job.part, arguments.outputs)


if __name__ == "__main__":
    sys.exit(main())
