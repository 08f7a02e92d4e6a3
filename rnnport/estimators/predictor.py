"""A Model as a `Predictor`, which answers for the rows that it can and gives NaN for the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.estimators.features import Features
from rnnport.estimators.targets import Classes, Target
from rnnport.frames import as_frame
from rnnport.prediction.levels import warn_of_new_levels
from rnnport.r.formula import Fault


@dataclass(frozen=True, eq=False)
class ModelPredictor:
    """`rnnport.prediction.protocol.Predictor` describes each member."""

    features: Features
    target: Target
    network: Callable[[pd.DataFrame], Array]  # raises ValueError if any row has no answer

    @property
    def kinds(self) -> Mapping[str, str]:
        return self.features.encoder.kinds

    @property
    def levels(self) -> Mapping[str, Sequence[str]]:
        return self.features.encoder.levels

    @property
    def by_position(self) -> bool:
        return self.features.encoder.by_position

    @property
    def classes(self) -> Sequence[object] | None:
        return list(self.target.labels) if isinstance(self.target, Classes) else None

    @property
    def output_names(self) -> Sequence[str]:
        return self.target.names

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        return self.features.faults(as_frame(frame))

    def outputs(self, frame: pd.DataFrame) -> Array:
        frame = as_frame(frame)
        outputs = np.full((len(frame), len(self.output_names)), np.nan)
        try:
            outputs[:] = self._answers(frame)
        except ValueError:
            is_sound = np.ones(len(frame), bool)
            is_sound[[fault.row for fault in self.faults(frame)]] = False
            outputs[is_sound] = self._unless_overflowing(frame[is_sound])
        unknown = self.features.encoder.unknown_values(frame)
        outputs[[fault.row for fault in unknown if fault.kind != "unseen"]] = np.nan
        is_answered = ~np.isnan(outputs[:, 0])
        warn_of_new_levels([fault for fault in unknown if is_answered[fault.row]])
        return outputs

    def _answers(self, frame: pd.DataFrame) -> Array:
        return self.network(frame).reshape(len(frame), len(self.output_names))

    def _unless_overflowing(self, frame: pd.DataFrame) -> Array:
        """A row without a fault can still overflow the network. Halving the frame finds it."""
        try:
            return self._answers(frame)
        except ValueError:
            if len(frame) <= 1:
                return np.full((len(frame), len(self.output_names)), np.nan)
        middle = len(frame) // 2
        halves = frame.iloc[:middle], frame.iloc[middle:]
        return np.vstack([self._unless_overflowing(half) for half in halves])

    def choose(self, outputs: Array) -> Array:
        return outputs.argmax(axis=1)
