"""Opening any model that rnnport predict takes: one of rnnport's own, or one that R saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rnnport.prediction.protocol import Predictor
from rnnport.tables.options import Remembered
from rnnport.tables.r_sources import R_FILES
lazy from rnnport.estimators import origins, storage
lazy from rnnport.serving import read_model
lazy from rnnport.serving.workflow import Workflow


@dataclass(frozen=True)
class OpenedModel:
    predictor: Predictor
    trained: Remembered = field(default_factory=Remembered)  # how its table was read
    fillings: Mapping[str, str] = field(default_factory=dict)  # column: what a gap becomes
    probability_note: str | None = None


def open_model(
    path: Path, name: str | None, encoding: str | None, own_probabilities: bool
) -> OpenedModel:
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"  # be it damaged. R saves under any name
    if is_zip:
        model = storage.read(path)
        trained = Remembered(**model.reading)
        return OpenedModel(model.predictor(), trained, origins.fillings(model.features))
    try:
        fit = read_model(path, name, encoding=encoding)
    except ValueError as error:
        if path.suffix.lower() not in R_FILES:
            raise ValueError(f"{path} is not an rnnport model, and {error}") from None
        raise ValueError(str(error).replace("name one of", "give --fit, one of")) from None
    if not isinstance(fit, Workflow) or not fit.probability_note:
        return OpenedModel(fit.predictor())
    if own_probabilities:
        return OpenedModel(fit.without_second_softmax().predictor())
    note = fit.probability_note.replace("without_second_softmax()", "--own-probabilities")
    return OpenedModel(fit.predictor(), probability_note=note)
