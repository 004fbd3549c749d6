"""A digest of the code that decides matches, by which a run knows if it can reuse the last."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib import resources

# Matching starts in this module, which imports the rest, directly or not.
_MATCHING = "shopsift.spark_batch.matching.previous_run"
# These only carry offers in and matches out, in formats that stay readable between versions.
_NOT_MATCHING = {"errors", "records", "store"}


@cache
def matching_code_digest() -> str:
    """Return a digest of the modules that matching imports, without docstrings and comments.

    The imports are read from the source, since what a process has loaded depends on its command.
    """
    digest, modules = hashlib.sha256(), [_MATCHING]
    for module in modules:
        if (tree := _parse(module)) is None:
            continue
        for node in ast.walk(tree):
            _drop_docstring(node)
            for name in _imported_names(node):
                package, _, inner = name.partition(".")
                is_matching = package == "shopsift" and inner.partition(".")[0] not in _NOT_MATCHING
                if is_matching and name not in modules:
                    modules.append(name)
        digest.update(ast.dump(tree).encode())
    return digest.hexdigest()


def _parse(module: str) -> ast.Module | None:
    """Return the syntax tree of one of shopsift's modules, or None if no module has that name."""
    path = module.replace(".", "/").removeprefix("shopsift")
    for name in (f"{path}.py", f"{path}/__init__.py"):
        if (file := resources.files("shopsift").joinpath(name.lstrip("/"))).is_file():
            return ast.parse(file.read_bytes())
    return None


def _drop_docstring(node: ast.AST) -> None:
    if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
        del node.body[0]


def _imported_names(node: ast.AST) -> Iterator[str]:
    """Yield the dotted names in an import statement. In `from a import b`, b may be a module."""
    if isinstance(node, ast.Import):
        yield from (each.name for each in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield node.module
        yield from (f"{node.module}.{each.name}" for each in node.names)
