"""Models that R saved, as our own fitted models. Nothing in the file is run."""

from collections.abc import Callable

from rnnport.caret.model import CaretModel
from rnnport.r.files import nodes
from rnnport.r.files.parser import PathOrFile, file_name, parse_file
from rnnport.rmodels.neuralnet.fit import NeuralnetFit
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.serving.caret import read_train
from rnnport.serving.networks import read_neuralnet, read_nnet
from rnnport.serving.parts import SavedPart
from rnnport.serving.plain_fits import described
from rnnport.serving.tidymodels import read_last_fit, read_model_fit, read_workflow
from rnnport.serving.workflow import Workflow

__all__ = ["RModel", "Workflow", "is_model", "model_from", "read_model"]

type RModel = NnetFit | NeuralnetFit | CaretModel | Workflow

# By R's class.
READERS: dict[str, Callable[[SavedPart], RModel]] = {
    "nnet": lambda saved: described(read_nnet(saved.fields)),
    "nn": lambda saved: described(read_neuralnet(saved.fields)),
    "train": lambda saved: read_train(saved.fields),
    "model_fit": read_model_fit,
    "workflow": read_workflow,
    "last_fit": read_last_fit,
}
MAKERS = "nnet, multinom, neuralnet, caret's train or tidymodels"
ADVICE = {
    "tune_results": "choose the best with finalize_workflow(), fit it and save that",
    "workflow_set": "take one out with extract_workflow(), fit it and save that",
    "model_stack": "save one of its member_fits",
    "model_spec": "it is not fitted, so save the result of fit()",
}


def read_model(path: PathOrFile, name: str | None = None, *, encoding: str | None = None) -> RModel:
    """Open a network that R saved. R is not needed, and nothing in the file is run.

    Parameters
    ----------
    path : str, path or binary file
        An RDS file or a workspace (RData).
    name : str, optional
        Which model, if the file has several: an object of a workspace, or an entry of a list.
    encoding : str, optional
        That of any text which R did not mark with one.

    Returns
    -------
    NnetFit, MultinomFit, NeuralnetFit, CaretModel or Workflow
        Its ``predict`` has the arguments of R's, and ``to_sklearn()`` gives a scikit-learn
        estimator. Printing it shows the columns that it needs, its steps and its network.

    Raises
    ------
    ValueError
        If R's predictions cannot be reproduced. It names the step, function or engine.

    Examples
    --------
    The file is in a clone of the project. Any that R's ``saveRDS`` wrote is opened so.

    >>> from rnnport import r
    >>> model = read_model("fixtures/iris-workflow.rds")
    >>> model.predict(r.data("iris").loc[[1, 51]])[".pred_class"].tolist()
    ['setosa', 'versicolor']
    """
    node, is_workspace = parse_file(path, encoding)
    file = file_name(path)
    held = _objects(node, is_workspace)
    models = {key: part for key, part in held.items() if is_model(part)}
    if not models:
        raise ValueError(f"{file} holds no model made by {MAKERS}{_what_else(held)}")
    if name is None and len(models) > 1:
        raise ValueError(f"{file} holds several models; name one of {', '.join(models)}")
    if name is not None and name not in models:
        raise ValueError(f"{file} holds no model {name!r}; it holds {', '.join(models) or 'one'}")
    return model_from(models[name or next(iter(models))], file)


def is_model(node: nodes.Node) -> bool:
    """Whether an object has a class that `model_from` reads. It may still be refused."""
    return not READERS.keys().isdisjoint(SavedPart(node).classes)


def model_from(node: nodes.Node, file: str) -> RModel:
    """The model for an object of which `is_model` holds. `file` is for error messages."""
    saved = SavedPart(node)
    kind = next(kind for kind in saved.classes if kind in READERS)
    try:
        return READERS[kind](saved)
    except KeyError as error:
        raise ValueError(f"the model in {file} lacks {error}, which prediction needs") from None
    except (TypeError, IndexError, AttributeError) as error:
        raise ValueError(f"the model in {file} is not as {kind} makes it: {error}") from error
    except ValueError as error:
        raise ValueError(f"cannot use the model in {file}: {error}") from None


def _objects(node: nodes.Node, is_workspace: bool) -> dict[str, nodes.Node]:
    """A workspace's objects, or the entries of a plain list. Those without names count from 1."""
    if is_workspace:
        return dict(nodes.pairs(node))
    saved = SavedPart(node)
    if saved.classes or node.type != "list":
        return {"": node}
    return {name or str(k): part.node for k, (name, part) in enumerate(saved.pairs, 1)}


def _what_else(held: dict[str, nodes.Node]) -> str:
    classes = [SavedPart(node).classes for node in held.values()]
    found = sorted({some[0] for some in classes if some})
    advice = [text for kind, text in ADVICE.items() if any(kind in some for some in classes)]
    return "; ".join(["", f"it holds {', '.join(found)}", *advice]) if found else ""
