"""Making a student's imports work once their files stand where the exercise wants them.

A file that has moved gets an alias, a small module under the name by which it is imported.
Only relative imports are rewritten, and every line keeps its number.
"""

import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

ALIAS_MARK = b"# The grader added this file, so that an import finds a module that has moved.\n"
_IMPORT = re.compile(
    r"(?m)^(?P<indent>[ \t]*)(?:from[ \t]*(?P<dots>\.*)[ \t]*(?P<package>[\w.]*)[ \t]+)?"
    r"import\b[ \t]*(?P<names>\([^()]{0,2000}\)|[\w., \t*]*)"
)
_MOST_FILES = 100


class Import(NamedTuple):
    match: re.Match[str]
    level: int  # the dots before a relative import
    package: list[str]  # after `from`
    names: list[str]  # after `import`, each with its `as`

    def paths(self) -> Iterator[list[str]]:
        """The modules that it may import."""
        yield self.package
        yield from (self.package + name.split()[0].split(".") for name in self.names)


def imports_in(source: str) -> Iterator[Import]:
    for match in _IMPORT.finditer(source):
        names = re.sub(r"#.*|[()]", "", match["names"]).split(",")
        package = [part for part in (match["package"] or "").split(".") if part]
        kept = [" ".join(name.split()) for name in names if name.strip()]
        yield Import(match, len(match["dots"] or ""), package, kept)


def module_files(path: list[str]) -> list[str]:
    return ["/".join(path) + ".py", "/".join([*path, "__init__.py"])] if path else []


class Layout:
    def __init__(
        self,
        files: dict[str, bytes],
        given: Collection[str],
        places: Mapping[str, str],
        spare: Collection[str],
        read: Callable[[str], bytes],
    ) -> None:
        """`places` says where in `files` each name of the upload went. `spare` are the others."""
        self.files, self._given, self._read = files, given, read
        self._places, self._spare = dict(places), set(spare)
        self.moved: list[str] = []  # the imports that had to be helped

    def mend(self, start: Collection[str]) -> None:
        """Follow the imports from these files."""
        waiting, seen = list(start), set[str]()
        while waiting and len(seen) < _MOST_FILES:
            if (name := waiting.pop(0)) in seen or name not in self.files or name[-3:] != ".py":
                continue
            seen.add(name)
            for found in reversed(list(imports_in(self._text(name)))):
                if found.level:
                    found = self._made_absolute(name, found)
                for path in found.paths():
                    waiting += self._provide(name, path)

    def _text(self, name: str) -> str:
        return self.files[name].decode("utf-8", "replace")

    def _file(self, path: list[str]) -> str | None:
        return next((n for n in module_files(path) if n in self.files or n in self._given), None)

    def _made_absolute(self, name: str, found: Import) -> Import:
        """A relative import stays as it is if it still leads to its module."""
        folders = name.split("/")[:-1]
        if found.level <= len(folders):
            package = folders[: len(folders) + 1 - found.level] + found.package
            return found._replace(level=0, package=package)
        start = found.match["indent"]
        if found.package:
            end, new = found.match.start("names"), f"from {'.'.join(found.package)} import "
        else:
            lines = [self._from_own_package(each) for each in found.names]
            end, new = found.match.end(), "; ".join(lines) + "\n" * found.match[0].count("\n")
        text = self._text(name)
        self.files[name] = (text[: found.match.start()] + start + new + text[end:]).encode("utf-8")
        self.moved.append("." * found.level + ".".join(found.package))
        return found._replace(level=0)

    def _from_own_package(self, name: str) -> str:
        """What `from . import name` comes to, for a file that is no longer in a package."""
        if "__init__.py" in self.files and not self._file(name.split()[:1]):
            return f"from __init__ import {name}"
        return "pass" if name == "*" else f"import {name}"

    def _provide(self, importer: str, path: list[str]) -> list[str]:
        """Make `path` importable if the upload has such a module. Returns the files it runs."""
        if not path or path[0] in sys.stdlib_module_names or not all(map(str.isidentifier, path)):
            return []
        if not self._file(path) and not self._is_taken(path):
            self._find(importer, path)
        found = (self._file(path[:end]) for end in range(1, len(path) + 1))
        return [name for name in found if name]

    def _is_taken(self, path: list[str]) -> bool:
        """Whether `path` is a name inside a module, or would reach into the given code."""
        starts = (path[:end] for end in range(1, len(path)))
        is_module = any(self._file(start) == module_files(start)[0] for start in starts)
        return is_module or any(name.startswith(f"{path[0]}/") for name in self._given)

    def _find(self, importer: str, path: list[str]) -> None:
        origin = next((old for old, new in self._places.items() if new == importer), "")
        endings = tuple(f"/{name}" for name in module_files(path))
        matches = [n for n in (*self._places, *self._spare) if f"/{n}".endswith(endings)]
        nearest = max(
            sorted(matches, key=lambda name: (len(name), name)),
            key=lambda name: len(posixpath.commonprefix([name, origin])),
            default=None,
        )
        # The folders in front of a module's name may not have been handed in at all.
        tails = [path[start:] for start in range(1, len(path))]
        shorter = next((tail for tail in tails if self._file(tail[:1]) and self._file(tail)), None)
        if nearest in self._places:
            self._alias(path, self._places[nearest].removesuffix(".py").split("/"))
        elif shorter and (not nearest or self._file(shorter) in self._given):
            self._alias(path, shorter)
        elif nearest:
            name = module_files(path)[nearest.endswith("/__init__.py")]
            self._spare.remove(nearest)
            self._places[nearest] = name
            self._add(name, self._read(nearest), path)

    def _alias(self, path: list[str], real: list[str]) -> None:
        if real == ["__init__"]:  # the package that held the student's files
            self._add(module_files(path)[1], self.files["__init__.py"], path)
            return
        real = [part for part in real if part != "__init__"]
        inner = f"{'/'.join(real)}/"
        parts = (n[len(inner) : -3] for n in (*self._given, *self.files) if n.startswith(inner))
        modules = ["", *(f".{n}" for n in parts if n.isidentifier() and not n.startswith("__"))]
        lines = ["import sys"] + [f"import {'.'.join(real)}{module}" for module in modules]
        lines += [
            f"sys.modules[{'.'.join(path) + module!r}] = sys.modules[{'.'.join(real) + module!r}]"
            for module in modules
        ]
        self._add(module_files(path)[0], ALIAS_MARK + "\n".join([*lines, ""]).encode("utf-8"), path)

    def _add(self, name: str, data: bytes, path: list[str]) -> None:
        folders = ["/".join(name.split("/")[:end]) for end in range(1, name.count("/") + 1)]
        taken = {other.lower() for other in (*self.files, *self._given)}
        if len(name.encode("utf-8")) < 200 and not taken & {n.lower() for n in (name, *folders)}:
            self.files[name] = data
            self.moved.append(".".join(path))
