"""Rule `simulate`: a mock survey in the archive's formats, with its targets and their truth."""

import pandas as pd

from phi_core.atomic import atomic, write_text
from phi_core.pipeline import layout
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.config import Config
from phi_core.pipeline.job import Job
from phi_core.simulate.layout import mock_fields


def planned_fields(config: Config) -> pd.DataFrame:
    """Each mock galaxy's run, camcol and field, without drawing anything."""
    return pd.DataFrame(mock_fields(config.simulate.galaxies), columns=FIELD)


def run(job: Job) -> None:
    from phi_core.simulate.survey import TARGET_COLUMNS, mock_survey  # the Snakefile imports this module

    settings, truths = job.config.simulate, []
    for files, truth in mock_survey(
        settings.galaxies, settings.population, job.config.bands, job.config.seed
    ):
        truths.append(truth)
        for name, content in files.items():
            with atomic(job.out / layout.MOCK_ARCHIVE / name) as temporary:
                temporary.write_bytes(content)
    truth = pd.concat(truths)
    write_text(job.out / layout.MOCK_TRUTH, truth.to_csv(index=False))
    write_text(job.out / layout.MOCK_TARGETS, truth[TARGET_COLUMNS].to_csv(index=False))
