"""A run's folder with a sample but no images, for testing the machinery with cheap tasks."""

import pandas as pd

from phi_core.atomic import write_text
from phi_core.pipeline import layout
from phi_core.pipeline.control.settings import load_config
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.tables import write_table


def toy_job(out, ids, rule="fit", threads=2, **settings):
    config = load_config({"out": out, **settings})
    write_text(config.out / layout.CONFIG, config.model_dump_json())
    sample = pd.DataFrame({"id": list(ids), "status": "ok", "reason": "", "batch": 0})
    write_table(config.out / layout.SAMPLE, sample.assign(run=1, camcol=1, field=1, ra=10.0), {})
    return Job(rule, config, threads=threads)
