"""The examples of docs/first-galaxy.md, run as they are written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from phi_core.cli import main
from phi_core.models.components import MODELS

PAGE = (Path(__file__).parents[2] / "docs/first-galaxy.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_every_example_runs(capsys):
    for name, text in re.findall(r"`([\w.]+)`:\n\n```text\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(text)
    make_galaxy, read_chains = blocks("python")
    exec(make_galaxy)
    for command in blocks("sh"):
        assert main(shlex.split(command.replace("\\\n", ""))[1:]) == 0, command
    exec(read_chains)
    printed = capsys.readouterr().out
    assert "Preferred model: bulge_disc" in printed and "NOT CONVERGED" not in printed
    for folder in ("first", "third"):
        found = pd.read_csv(f"{folder}/parameters.csv", index_col=[0, 1]).loc["bulge_disc", "bulge_to_total"]
        assert found["median"] == pytest.approx(0.25, abs=3 * found["err"])


def test_the_page_names_every_model_and_only_flags_that_exist(capsys):
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    flags = set(re.findall(r"--[a-z][a-z-]+", PAGE)) - {"--noise", "--readnoise", "--sky"}  # Imfit's
    assert flags <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    assert all(f"`{name}`" in PAGE for name in MODELS)
