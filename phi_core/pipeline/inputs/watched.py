"""Results that depend on the user's own files, and are made again when one of those changes."""

from collections.abc import Callable, Sequence

from phi_core.errors import InputError
from phi_core.pipeline.inputs.images import split_name
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import Failure
from phi_core.pipeline.storage.store import Product

Compute = Callable[[Item], Product]


def watching(columns: Sequence[str], compute: Compute) -> Compute:
    """`compute`, recording the files in an item's `columns`: also if it fails, as they may be mended."""

    def watched(item: Item) -> Product:
        files = [split_name(item.inputs[name])[0] for name in columns if item.inputs[name]]
        try:
            product = compute(item)
        except Failure as failure:
            product = {"status": failure.status, "reason": failure.reason}
        except InputError as error:
            product = {"status": "unusable", "reason": str(error)}
        return product | {"files": files}

    return watched
