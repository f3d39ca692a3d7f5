"""Digests of values, files and source code."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from phi_core.atomic import write_text

PACKAGE = Path(__file__).parents[2]

# Modules that move results about, or draw them, but cannot change them.
_PLUMBING = (
    "phi_core.atomic",
    "phi_core.pipeline.workers.cluster",
    "phi_core.pipeline.config",
    "phi_core.pipeline.storage.hashing",
    "phi_core.pipeline.storage.items",
    "phi_core.pipeline.job",
    "phi_core.pipeline.layout",
    "phi_core.pipeline.storage.progress",
    "phi_core.pipeline.registry",
    "phi_core.pipeline.storage.stage",
    "phi_core.pipeline.storage.store",
    "phi_core.pipeline.storage.tables",
)
_FIGURES = "phi_core.report"


def digest(value: Any) -> str:
    """128 bits of the SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_hash(rule: str) -> str:
    """A digest of the code that a rule uses, blind to comments, docstrings and layout."""
    modules = rule_modules(rule)
    code = [_parse(module)[0] for module in modules]
    folders = {PACKAGE / module.split(".")[1] for module in modules}
    return digest([code, sorted(file_digest(path) for folder in folders for path in _resources(folder))])


def rule_modules(rule: str) -> list[str]:
    """The rule's module and all that it imports from this package, at any depth."""
    found: set[str] = set()
    waiting = [f"phi_core.pipeline.rules.{rule}"]
    while waiting:
        module = waiting.pop()
        irrelevant = module in _PLUMBING or (module.startswith(_FIGURES) and rule != "report")
        if module not in found and not irrelevant and _source(module).is_file():
            found.add(module)
            waiting.extend(_parse(module)[1])
    return sorted(found)


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def _resources(folder: Path) -> list[Path]:
    """A sub-package's templates and tables."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return [path for path in files if path.suffix != ".py" and "__pycache__" not in path.parts]


@cache
def _parse(module: str) -> tuple[str, list[str]]:
    """A digest of a module's normalised source, and the names that it imports from this package.

    Every job asks, and parsing the package takes a second, so answers are kept in the user's cache.
    """
    source = _source(module).read_bytes()
    name = hashlib.sha256(source + Path(__file__).read_bytes() + sys.version.encode()).hexdigest()[:32]
    memo = user_cache_path("phi") / "code" / name
    with suppress(OSError):
        code, *imports = memo.read_text().split()
        return code, imports
    tree = _RuntimeCode().visit(ast.parse(source))
    code, imports = (
        digest(ast.unparse(tree)),
        [name for name in _imports(tree) if name.startswith("phi_core.")],
    )
    with suppress(OSError):  # compute nodes may mount the home folder read-only
        write_text(memo, " ".join([code, *imports]))
    return code, imports


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


class _RuntimeCode(ast.NodeTransformer):
    """Drops docstrings and the imports that only a type checker follows."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        only_for_types = isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
        return None if only_for_types else self.generic_visit(node)
