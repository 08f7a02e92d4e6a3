"""R's ``data()``, which reads a package's files itself."""

from typing import Any, Literal, overload

import pandas as pd

from rnnport.r.datasets.libraries import BUNDLED, Location, Locations, find_packages, is_name
from rnnport.r.datasets.package import Package
from rnnport.r.text import suggestion
lazy from rnnport.r.datasets.download import cached, fetch


@overload
def data(name: Literal["iris", "BreastCancer"]) -> pd.DataFrame: ...
@overload
def data(
    name: str,
    package: Location | None = None,
    lib_loc: Locations = None,
    *,
    run_r: bool = False,
    download: bool = False,
    repos: str | None = None,
    encoding: str | None = None,
) -> Any: ...
def data(
    name: str,
    package: Location | None = None,
    lib_loc: Locations = None,
    *,
    run_r: bool = False,
    download: bool = False,
    repos: str | None = None,
    encoding: str | None = None,
) -> Any:
    """R's ``data``, but it returns the data set. iris and BreastCancer need no R.

    Parameters
    ----------
    name : str
        The data set. If the files m and n of a package each hold an object x, write "x (m)".
    package : str or path, optional
        A package's name, or the path of its folder or archive. Without it, the package datasets
        comes first, and a name that two other packages have is an error.
    lib_loc : path or list of paths, optional
        Where to look in place of R's libraries: a folder of packages, or a package's own folder
        or archive.
    run_r : bool
        Whether R may run the package's code, if that is what makes the data set.
    download : bool
        Whether to fetch `package` if no installed copy has the data set.
    repos : str, optional
        The address of the repository. The default is the environment variable RNNPORT_REPOS, or
        else CRAN.
    encoding : str, optional
        The encoding of text that has no mark of one, such as "latin1".

    Returns
    -------
    Any
        The object, in the form that `read_rds` gives: most often a DataFrame. A name that stands
        for several objects, such as "state", gives a dict.

    Examples
    --------
    >>> data("iris").shape
    (150, 5)
    """
    if name == "iris" and package is None and lib_loc is None:
        lib_loc = BUNDLED  # every R has the same, so none needs to be asked
    if package is None and not download:
        for first in _installed("datasets", lib_loc):  # as in R, it comes before all others
            if first.holds(name, thorough=False):
                return first.read(name, encoding, run_r)
    packages = _installed(package, lib_loc, download)
    holder = _holder(name, packages)
    if holder:
        return holder.read(name, encoding, run_r)
    fetched = _downloaded(package, lib_loc, packages, download, repos)
    if fetched:
        packages = [fetched]
        if _holder(name, packages):
            return fetched.read(name, encoding, run_r=False)
    if package is not None and not _is_whole(packages):
        raise _no_package(str(package), lib_loc)
    near = suggestion(name, (item for p in packages for item in p.names()))
    where = "any R package found" if package is None else f"the package {packages[0].name}"
    message = f"there is no data set {name!r} in {where}{near}"
    if package is None and not _is_whole(_installed("datasets", lib_loc)):
        message += "\nNo R was found. For R's own data sets, install R or set R_HOME."
    raise LookupError(message)


def list_data(
    package: Location | None = None,
    lib_loc: Locations = None,
    *,
    download: bool = False,
    repos: str | None = None,
) -> pd.DataFrame:
    """The data sets that `data` can find: R's ``data()`` without a name.

    Parameters
    ----------
    package : str or path, optional
        The one package to list. The default is all of them.
    lib_loc, download, repos
        As for `data`.

    Returns
    -------
    pandas.DataFrame
        A row for each data set, with the columns package, name and title.

    Examples
    --------
    >>> "iris" in list_data("datasets")["name"].tolist()
    True
    """
    packages = _installed(package, lib_loc, download)
    if not _is_whole(packages):
        fetched = _downloaded(package, lib_loc, packages, download, repos)
        packages = [fetched] if fetched else packages
    if package is not None and not packages:
        raise _no_package(str(package), lib_loc)
    rows = [(p.name, *item) for p in packages for item in p.titles().items()]
    return pd.DataFrame(rows, columns=["package", "name", "title"])


def _installed(
    package: Location | None, lib_loc: Locations, download: bool = False
) -> list[Package]:
    if download and package is None:
        raise ValueError("to download, name the package: package='MASS', or MASS::crabs")
    paths = find_packages(package, lib_loc)
    names = sorted(paths, key=lambda name: (name != "datasets", name.lower()))
    return [Package(name, paths[name]) for name in names]


def _is_whole(packages: list[Package]) -> bool:
    """What ships with rnnport is only a part of its package."""
    return bool(packages) and packages[0].path.parent != BUNDLED


def _downloaded(
    package: Location | None,
    lib_loc: Locations,
    installed: list[Package],
    download: bool,
    repos: str | None,
) -> Package | None:
    """The package from the repository if that was asked for, or else from an earlier download."""
    if not is_name(package) or package == "datasets":
        return None
    if not download and (lib_loc is not None or _is_whole(installed)):
        return None
    path = fetch(str(package), repos) if download else cached(str(package))
    return Package(str(package), path, downloaded=True) if path else None


def _holder(name: str, packages: list[Package]) -> Package | None:
    for thorough in (False, True):  # opening every file is slow, so it comes last
        holders = [p for p in packages if p.holds(name, thorough)]
        if len(holders) > 1:
            found = " and ".join(holder.name for holder in holders)
            raise ValueError(f"{name!r} is in the packages {found}; name the one that you mean")
        if holders:
            return holders[0]
    return None


def _no_package(name: str, lib_loc: Locations) -> LookupError:
    if name == "datasets":
        return LookupError(
            "the package 'datasets' comes with R, and no R was found; install R, or set R_HOME"
        )
    near = suggestion(name, find_packages(None, lib_loc).keys() - {name})
    return LookupError(
        f"the R package {name!r} is not installed{near or '.'}\n"
        f"Pass download=True (--download) to fetch it, or run install.packages({name!r}) in R."
    )
