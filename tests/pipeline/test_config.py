import re
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from phi_core.errors import InputError
from phi_core.pipeline import config_docs
from phi_core.pipeline.batches import assign_batches
from phi_core.pipeline.config import Config
from phi_core.pipeline.control.settings import load_config, read_config_file
from phi_core.pipeline.registry import RULES, rule_settings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bnad": "r"}, "unknown config key 'bnad'; did you mean 'band'"),
        ({"fit": {"prior": "paper"}}, "unknown config key 'fit.prior'; did you mean 'fit.priors'"),
        ({"band": "V"}, "config key 'band' is 'V'"),
        ({"batches": 0}, "config key 'batches' is 0"),
        ({"fit": {"sky": "fixed"}}, "config key 'fit.sky' is 'fixed'"),
        ({"fit": {"models": ["sersic"]}}, "must include sersic and bulge_disc"),
        ({"cluster": {"kind": "slurm", "worker_minutes": 25}}, "cluster.worker_minutes .* limits.minutes"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(settings, message):
    with pytest.raises(InputError, match=message) as error:
        load_config(settings)
    assert "\n" not in str(error.value)


def test_paths_start_from_where_the_command_was_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config({"targets": "a.csv", "sdss_root": "mirror"})
    assert (config.targets, config.out) == (tmp_path / "a.csv", tmp_path / "out")
    assert config.sdss_root == str(tmp_path / "mirror")


def test_the_references_are_current():
    assert (ROOT / "docs/config.md").read_text() == config_docs.markdown(), "run `make docs`"
    assert (ROOT / "config/config.yaml").read_text() == config_docs.yaml_template(), "run `make docs`"


def test_the_template_shows_the_true_defaults():
    uncommented = re.sub(r"^( *)# ", r"\1", config_docs.yaml_template(), flags=re.MULTILINE)
    assert load_config(yaml.safe_load(uncommented)) == Config()


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_are_valid(path):
    assert isinstance(load_config(read_config_file(path)), Config)


def test_every_setting_that_can_change_a_result_reruns_some_rule():
    watched = {key.split(".")[0] for rule in RULES for key in rule_settings(rule, Config())}
    assert set(Config.model_fields) - watched <= {"out", "targets", "limits", "cluster"}


fields = st.tuples(st.integers(1, 9000), st.integers(1, 6), st.integers(1, 900))


@given(st.lists(fields, min_size=1), st.lists(fields))
def test_more_targets_reshuffle_no_batch(old, new):
    def batches(rows):
        return assign_batches(pd.DataFrame(rows, columns=["run", "camcol", "field"]), 16).tolist()

    assert batches(new + old)[len(new) :] == batches(old)


def test_batches_are_even():
    table = pd.DataFrame({"run": 756, "camcol": 1, "field": range(1600)})
    assert assign_batches(table, 16).value_counts().between(70, 130).all()


@pytest.mark.parametrize(("targets", "batches"), [(24, 1), (37, 2), (1000, 4), (100_000, 32)])
def test_the_number_of_batches_suits_the_sample(targets, batches):
    table = pd.DataFrame({"run": 756, "camcol": 1, "field": range(targets)})
    assert assign_batches(table, None).nunique() == batches
