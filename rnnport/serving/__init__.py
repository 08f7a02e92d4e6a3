"""Models that R saved, as our own fitted models. Nothing in the file is run."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import cast

from rnnport.r.files import classes, nodes
from rnnport.r.files.from_r import to_python
from rnnport.r.files.parser import parse_file
from rnnport.serving.caret import Train, read_train
from rnnport.serving.fields import Saved
from rnnport.serving.networks import read_neuralnet, read_nnet
from rnnport.serving.serving import RModel, Served

__all__ = ["RModel", "Served", "Train", "read_model"]

_READERS: dict[str, Callable[[Saved], RModel]] = {
    "train": read_train,
    "nnet": read_nnet,
    "nn": read_neuralnet,
}
_KINDS = "nnet, multinom, neuralnet or caret's train"


def read_model(
    path: str | os.PathLike[str], name: str | None = None, *, encoding: str | None = None
) -> RModel:
    """Open a fit of nnet, multinom, neuralnet or caret's train, from an RDS or RData file.

    `name` picks one of several: an object of a workspace, or an entry of a saved list.
    `encoding` is that of text which R did not mark with one.
    """
    node, is_workspace = parse_file(Path(os.path.expanduser(path)), encoding)
    held = dict(nodes.pairs(node)) if is_workspace else {"": node}
    if not _classes(node) and (names := nodes.words(node.attributes.get("names"))):
        held = dict(zip(names, node.items, strict=False))
    models = {key: part for key, part in held.items() if _READERS.keys() & _classes(part)}
    if not models:
        found = sorted({kind for part in held.values() for kind in _classes(part)[:1]})
        what = f"; it holds {', '.join(found)}" if found else ""
        raise ValueError(f"{path} holds no model made by {_KINDS}{what}")
    if name is None and len(models) > 1:
        raise ValueError(f"{path} holds several models; name one of {', '.join(models)}")
    if name is not None and name not in models:
        raise ValueError(f"{path} holds no model {name!r}; it holds {', '.join(models) or 'one'}")
    saved = cast(Saved, to_python(models[name or next(iter(models))], Path(path).name))
    kind = next(kind for kind in classes(saved) if kind in _READERS)
    try:
        return _READERS[kind](saved)
    except KeyError as error:
        raise ValueError(f"the model in {path} lacks {error}, which prediction needs") from None
    except (TypeError, IndexError, AttributeError) as error:
        raise ValueError(f"the model in {path} is not as {kind} makes it: {error}") from error
    except ValueError as error:
        raise ValueError(f"cannot use the model in {path}: {error}") from None


def _classes(node: nodes.Node) -> list[str]:
    return list(nodes.words(node.attributes.get("class")))
