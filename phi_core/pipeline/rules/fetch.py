"""Rule `fetch`: each field's frame, psField and fpM, from the archive or a mirror of it."""

from functools import partial

from phi_core.errors import TransientError
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.inputs.downloads import Downloads
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.hashing import file_digest
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import run_stage, thread_map
from phi_core.pipeline.storage.store import OK, Product
from phi_core.pipeline.storage.tables import read_sample
from phi_core.sdss.field import Field


def run(job: Job) -> None:
    sample = read_sample(job.out, ["status", "image", *FIELD])
    wanted = sample.loc[(sample["status"] == OK) & sample["image"].isna(), FIELD].drop_duplicates()
    fields = sorted(Field(*numbers) for numbers in wanted.to_numpy(int).tolist())
    items = [
        Item(str(field), {"field": field}, {"filter": band}) for band in job.config.bands for field in fields
    ]
    run_stage(
        job, items, partial(_fetch, Downloads(job.config)), over=thread_map(job.config.fetch.connections)
    )


def _fetch(downloads: Downloads, item: Item) -> Product:
    """The hashes of a field's files, with None for those that the archive does not have."""
    names, mirror = item.inputs["field"].files(item.labels["filter"]), downloads.mirror
    files = [mirror.path(name) for name in names]
    frame = downloads.file(names[0])
    if not frame and mirror.is_remote:  # a server may be mended, and asking again is cheap
        raise TransientError(f"HTTP 404: the archive has no {names[0]}")
    if not frame:
        return {"status": "no_frame", "reason": f"the mirror has no {names[0]}", "files": files}
    paths = [frame, *map(downloads.file, names[1:])]
    return {"hashes": [file_digest(path) if path else None for path in paths], "files": files}
