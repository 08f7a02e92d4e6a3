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
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "pdf", "svg", "jpg", "jpeg"):
        raise ValueError(f"a plot must end in .png, .pdf, .svg or .jpg; got {path}")
    return suffix


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write the figure whole or not at all."""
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
