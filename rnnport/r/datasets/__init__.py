"""R's ``data()``, without R."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rnnport.r.datasets.libraries import BUNDLED, Location, find_packages
from rnnport.r.datasets.package import Package
from rnnport.r.text import suggestion


def data(name: str, package: Location | None = None, lib_loc: Any = None) -> Any:
    """Read a data set of an R package. BreastCancer and iris need no package installed.

    `package` is a name, or the path of a package's folder or .tar.gz. `lib_loc` is one or more
    libraries (or such paths) to search instead of the usual places. A name that stands for several
    objects, such as "state", gives a dict.

    >>> data("iris").shape
    (150, 5)
    """
    packages = list(_packages(package, lib_loc))
    # As in R, the datasets package comes first. Opening every file is slow, so it comes last.
    searches = [(packages[:1], False)] if packages and packages[0].name == "datasets" else []
    for candidates, thorough in [*searches, (packages, False), (packages, True)]:
        holders = [p for p in candidates if p.holds(name, thorough)]
        if len(holders) > 1:
            found = " and ".join(holder.name for holder in holders)
            raise ValueError(f"{name!r} is in the packages {found}; name the one that you mean")
        if holders:
            return holders[0].read(name)
    if package is not None and packages[0].path.parent == BUNDLED:
        raise _no_package(str(package), [])
    near = suggestion(name, (item for p in packages for item in p.names()))
    where = "any R package found" if package is None else f"the package {packages[0].name}"
    raise LookupError(f"there is no data set {name!r} in {where}{near}")


def list_data(package: Location | None = None, lib_loc: Any = None) -> pd.DataFrame:
    """The package, name and title of every data set that `data` can find."""
    rows = [
        (p.name, name, titles.get(name, ""))
        for p in _packages(package, lib_loc)
        for titles in [p.titles()]
        for name in sorted(p.names(), key=str.lower)
    ]
    return pd.DataFrame(rows, columns=["package", "name", "title"])


def _packages(package: Location | None, lib_loc: Any) -> Iterator[Package]:
    paths = find_packages(package, lib_loc)
    if package is not None and not paths:
        raise _no_package(str(package), list(find_packages(None, lib_loc)))
    for name in sorted(paths, key=lambda name: (name != "datasets", name.lower())):
        yield Package(name, paths[name])


def _no_package(name: str, known: list[str]) -> LookupError:
    if name == "datasets":
        return LookupError("the package 'datasets' comes with R, and no R was found; install R")
    return LookupError(
        f"the R package {name!r} is not installed{suggestion(name, known) or '.'}\n"
        f"Run install.packages({name!r}) in R or, without R, download its source .tar.gz from "
        "CRAN and give that file as lib_loc (--lib-loc)."
    )
