"""Making and saving figures."""

import io
import os
import re
from pathlib import Path

from rnnport.atomic import atomic_write

try:
    from matplotlib.figure import Figure
except ImportError:
    raise ImportError("plots need matplotlib; run pip install matplotlib") from None

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def new_figure(width: float, height: float = 4.2) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's name calls for. Call it before a long fit, to fail early.

    Parameters
    ----------
    path : str or path
        A name that ends in .png, .pdf, .svg or .jpg. Any other is an error.

    Returns
    -------
    str

    Examples
    --------
    >>> picture_format("history.PNG")
    'png'
    """
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "pdf", "svg", "jpg", "jpeg"):
        raise ValueError(f"a plot must end in .png, .pdf, .svg or .jpg; got {path}")
    return suffix


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure to a file, whole or not at all.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    path : str or path
        Its ending gives the format: .png, .pdf, .svg or .jpg.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from rnnport.plots import plot_confusion
    >>> with TemporaryDirectory() as folder:
    ...     save_figure(plot_confusion(["a", "b"], ["a", "a"]), f"{folder}/confusion.png")
    """
    kind = picture_format(path)
    picture = io.BytesIO()
    if kind in ("jpg", "jpeg"):
        # The commands replace only a picture that Matplotlib signed, and it leaves a JPEG unsigned.
        figure.savefig(picture, format=kind, dpi=120, pil_kwargs={"comment": "matplotlib.org"})
    else:
        figure.savefig(picture, format=kind, dpi=120)
    data = picture.getvalue()
    if kind == "svg":  # Matplotlib copies each label into it, whatever its characters
        data = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", data.decode()).encode()
    with atomic_write(path) as file:
        file.write(data)
