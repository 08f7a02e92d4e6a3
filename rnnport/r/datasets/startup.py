"""Where R would look for packages, worked out from its settings without starting it."""

import glob
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

_USUAL_HOMES = (
    "/usr/local/lib/R",
    "/usr/lib/R",
    "/usr/lib64/R",
    "/usr/share/R",
    "/opt/R/*/lib/R",
    "/opt/homebrew/lib/R/*",
    "/Library/Frameworks/R.framework/Resources",
    "C:/Program Files/R/R-*",
)
_USER_LIBRARIES = {
    "darwin": ("~/Library/R/{machine}/%v/library", "~/Library/R/%v/library", "~/R/%p-library/%v"),
    "win32": ("{local}/R/win-library/%v", "~/Documents/R/win-library/%v"),
}.get(sys.platform, ("~/R/%p-library/%v",))
_VARIABLE = re.compile(r"\$\{\s*([^${}:-]*?)\s*(?:(:?-)([^{}]*))?\}")
_QUOTING = re.compile(r"""'([^']*)'?|"((?:\\"|[^"])*)"?|\\(.?)""")
_LONGEST_LINE = 100_000  # R's own limit


def libraries() -> Iterator[Path]:
    """The ``.libPaths()`` of the first R found, and then what belongs to any other R."""
    first = next((home for home in homes() if (home / "library").is_dir()), None)
    settings = _settings(first)
    if first is not None:
        yield from _listed(settings, _specifiers(first), first)
        yield first / "library"
    yield from _listed(settings, {}, None)
    for home in homes():
        yield from (home / "site-library", home / "library")


def homes() -> Iterator[Path]:
    """The folders in which an R may be installed, the likeliest first."""
    if os.environ.get("R_HOME"):
        yield Path(os.environ["R_HOME"])
    if program := shutil.which("R"):
        script = Path(program).resolve()
        yield from map(Path, re.findall(r'(?m)^R_HOME_DIR="?([^"\n]+)', _text(script))[:1])
        yield from script.parents[1:3] if sys.platform == "win32" else [script.parents[1]]
    yield from (Path(p, "lib/R") for p in (os.environ.get("CONDA_PREFIX"), sys.prefix) if p)
    for pattern in _USUAL_HOMES:
        yield from sorted(_matches(pattern), key=version_key, reverse=True)
    for prefix in _text(Path(os.path.expanduser("~/.conda/environments.txt"))).splitlines():
        yield Path(prefix, "lib/R")


def version_key(text: object) -> list[int]:
    """Puts 4.10 after 4.9."""
    return [int(number) for number in re.findall(r"\d{1,18}", str(text))]


def _matches(pattern: str) -> list[Path]:
    found = sorted(glob.glob(os.path.expanduser(pattern)))
    return [Path(path) for path in found if os.path.isdir(path)]


def _text(path: Path) -> str:
    readable = os.path.isfile(path) and os.access(path, os.R_OK)
    return path.read_text("utf-8", "surrogateescape") if readable else ""


def _specifiers(home: Path) -> dict[str, str]:
    """What %v and its like stand for in a library's path."""
    description = _text(home / "library/stats/DESCRIPTION")
    built = re.search(r"(?m)^Built: R ((\d+\.\d+)\.\d+); (([^-;]+)-[^-;]+-([^;]+))", description)
    return dict(zip("Vvpao", built.groups(), strict=True)) if built else {}


def _listed(settings: dict[str, str], known: dict[str, str], home: Path | None) -> Iterator[Path]:
    """The libraries that the variables name. An unknown specifier matches all, newest first."""
    local = settings.get("LOCALAPPDATA") or "~/AppData/Local"
    machine = platform.machine() if known else "*"
    user = os.pathsep.join(_USER_LIBRARIES).format(machine=machine, local=local)
    site = str(home / "site-library") if home else ""
    for name, default in {"R_LIBS": "", "R_LIBS_USER": "%U", "R_LIBS_SITE": "%S"}.items():
        value = settings.get(name) or default
        if default:
            value = value.replace("%U", user).replace("%S", site)
        for entry in filter(None, value.split(os.pathsep) if value != "NULL" else ()):
            if default:
                entry = re.sub("%([Vvpao%])", lambda m: (known | {"%": "%"}).get(m[1], "*"), entry)
            found = _matches(entry)
            yield from found if known else sorted(found, key=version_key, reverse=True)


def _settings(home: Path | None) -> dict[str, str]:
    """The environment once R has read its own file, the site's and the user's, each overriding."""
    settings = dict(os.environ)
    if home is not None:
        settings["R_HOME"] = str(home)
        _read(home / "etc/Renviron", settings)
    site = settings.get("R_ENVIRON") or (home and home / "etc/Renviron.site")
    if site:
        _read(Path(site), settings)
    user_home = "~/Documents" if sys.platform == "win32" and "HOME" not in settings else "~"
    usual = [".Renviron", f"{settings.get('R_USER', user_home)}/.Renviron"]
    choices = [settings["R_ENVIRON_USER"]] if "R_ENVIRON_USER" in settings else usual
    for path in [*filter(os.path.isfile, map(os.path.expanduser, choices))][:1]:
        _read(Path(path), settings)
    return settings


def _read(path: Path, settings: dict[str, str]) -> None:
    def expanded(match: re.Match[str]) -> str:
        name, operator, default = match.groups("")
        value = settings.get(name)
        return default if value is None or (operator == ":-" and not value) else value

    def unquoted(match: re.Match[str]) -> str:
        return (match[1] or match[2] or match[3] or "").replace('\\"', '"')

    for line in _text(path).splitlines():
        name, _, value = (part.strip() for part in line.partition("="))
        for _depth in range(10):  # from the inside of ${a-${b}} out
            if "${" in value and len(value) <= _LONGEST_LINE:
                value = _VARIABLE.sub(expanded, value)
        if name and not name.startswith("#") and 0 < len(value) <= _LONGEST_LINE:
            settings[name] = _QUOTING.sub(unquoted, value)
