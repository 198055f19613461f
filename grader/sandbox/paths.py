"""The files that student code may read, and the Landlock ruleset that holds it to them."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

_SYSTEM_FILES = ["/etc/ld.so.cache", "/etc/localtime", "/dev/urandom", "/usr/share/zoneinfo"]


def readable_paths(packages: Iterable[Path], secrets: Iterable[Path]) -> list[str]:
    """The standard library, the shared libraries that it loads, and the allowed packages."""
    base = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
    stdlib = {Path(sysconfig.get_path(name, vars=base)) for name in ("stdlib", "platstdlib")}
    libraries = {Path(sys.base_prefix, "lib"), *_loaded_library_folders()}
    installed = {Path(entry) for entry in sys.path if entry.endswith("-packages")}
    for folder in stdlib:
        installed |= {folder / "site-packages", folder / "dist-packages"}
    hidden = {path.resolve() for path in (*installed, *secrets) if path.exists()}

    found = {path for folder in stdlib for path in _all_but(folder.resolve(), hidden)}
    for folder in libraries:
        # A folder that also holds Pythons, as /usr/lib64 does, is opened file by file.
        resolved = folder.resolve()
        crowded = any(folder.glob("python*")) or any(resolved in path.parents for path in hidden)
        found |= set(folder.glob("*.so*")) if crowded else {folder}
    zones = (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)  # conda has its own
    found |= {*packages, *map(Path, _SYSTEM_FILES), *(Path(zone) for zone in zones if zone)}
    return sorted(str(path) for path in found if path.exists())


def landlock_version() -> int:
    """Raises if this kernel has no Landlock."""
    from py_landlock.landlock_sys import get_abi_version

    return int(get_abi_version())


class LandlockRules:
    """Makes rulesets that allow reading `readable` and working in one scratch folder."""

    def __init__(self, readable: list[str]) -> None:
        from py_landlock.abi import ABIVersion, get_supported_fs
        from py_landlock.flags import AccessFs as Access

        self._handled = int(get_supported_fs(ABIVersion(landlock_version())))
        read, write = Access.READ_FILE, Access.WRITE_FILE | Access.TRUNCATE
        self._fixed = [
            (path, int(read | Access.READ_DIR if os.path.isdir(path) else read))
            for path in readable
        ] + [(os.devnull, int(read | write))]
        arrange = Access.MAKE_REG | Access.MAKE_DIR | Access.REMOVE_FILE | Access.REMOVE_DIR
        self._scratch = int(read | write | Access.READ_DIR | arrange | Access.REFER)

    def ruleset(self, scratch: Path) -> int:
        """A file descriptor, for the student process to restrict itself with."""
        from py_landlock.landlock_sys import PathBeneathAttr, RulesetAttr, add_rule, create_ruleset

        ruleset = create_ruleset(RulesetAttr(handled_access_fs=self._handled))
        for path, access in (*self._fixed, (str(scratch), self._scratch)):
            place = os.open(path, os.O_PATH)
            try:
                rule = PathBeneathAttr(allowed_access=access & self._handled, parent_fd=place)
                add_rule(ruleset, rule)
            finally:
                os.close(place)
        return int(ruleset)


def _all_but(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with a hidden part is allowed entry by entry."""
    if path in hidden or not path.exists():
        return
    if not any(secret.parts[: len(path.parts)] == path.parts for secret in hidden):
        yield path
        return
    for entry in path.iterdir():
        if not entry.is_symlink():
            yield from _all_but(entry, hidden)


def _loaded_library_folders() -> set[Path]:
    maps = Path("/proc/self/maps").read_text(encoding="utf-8", errors="surrogateescape")
    files = {Path(line.split(None, 5)[-1]) for line in maps.splitlines()}
    return {file.parent for file in files if file.name.startswith(("libc.", "libc-", "libffi"))}
