"""Find the files beside a function that its source imports or names, without running any of it."""

import ast
import os
from collections.abc import Collection, Iterator
from pathlib import Path


def unlisted_files(source: Path, root: Path, listed: Collection[Path]) -> list[Path]:
    """Return the files that the function uses and its hash leaves out. `root` is where its imports start."""
    covered = [path.resolve() for path in (source, *listed)]
    waiting, reached = [source.resolve()], {source.resolve()}
    while waiting:
        for file in _files_used(waiting.pop(), root):
            if file not in reached:
                reached.add(file)
                if file.suffix == ".py":
                    waiting.append(file)
    return sorted(
        file for file in reached if file.stat().st_size and not any(map(file.is_relative_to, covered))
    )


def _files_used(module: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(module.read_bytes())
    except (SyntaxError, ValueError):
        return  # The function cannot have imported this.
    for statement in tree.body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'":
            continue
        for node in ast.walk(statement):
            # Path.is_file raises for a text that is too long to be a name.
            yield from (path.resolve() for path in _paths(node, module, root) if os.path.isfile(path))  # noqa: PTH113


def _paths(node: ast.AST, module: Path, root: Path) -> Iterator[Path]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield from _modules(root, alias.name)
    elif isinstance(node, ast.ImportFrom):
        home = module.parent.joinpath(*[".."] * (node.level - 1)) if node.level else root
        for alias in node.names:
            yield from _modules(home, f"{node.module or ''}.{alias.name}")
    elif (text := _literal_path(node)) and Path(text).suffix and not Path(text).is_absolute():
        yield from (module.parent / text, root / text)


def _literal_path(node: ast.AST) -> str | None:
    """Return a text or, from `HERE / "data" / "weights.json"`, the texts joined."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and (last := _literal_path(node.right)):
        return "/".join(filter(None, [_literal_path(node.left), last]))
    return None


def _modules(home: Path, dotted: str) -> Iterator[Path]:
    for part in filter(None, dotted.split(".")):
        home /= part
        yield from (home.with_name(f"{part}.py"), home / "__init__.py")
