"""The headers of older model files, brought up to today's format one step at a time."""

from typing import Any

type Json = dict[str, Any]  # as it comes from the file, before it is checked


def upgraded(header: Json) -> Json:
    if header["format"] == 1:
        header = _from_format_1(header)
    if header["format"] == 2:
        header = _from_format_2(header)
    return header


def _from_format_1(old: Json) -> Json:
    """Its models were all classifiers, and learned nothing to fill a gap with."""
    n_rows = sum(old["parts"].values())
    alpha = old["parameters"]["alpha"]
    if alpha == "auto":
        alpha = min(2, n_rows / 50)
    return {
        "format": 2,
        "settings": old["parameters"],
        "network": {name: old[name] for name in ("sizes", "activations", "output")},
        "dtype": old["dtype"],
        "standardized": old["standardized"],
        "features": {
            "n_columns": old["n_features"],
            "names": old["feature_names"],
            "encoding": old["encoding"],
            "logicals": [],
            "fills": False,
            "gap_counts": [],
            "tails": None,
            "unmet": {},
        },
        "target": {"labels": old["classes"], "dtype": old["class_dtype"]},
        "run": {
            "solver": old["solver"],
            "alpha": alpha if n_rows else None,
            "n_rows": n_rows,
            "search": [],
            "history": old["history"],
            "n_iter": len(old["history"].get("cost", ())) - (old["solver"] == "nlminb"),
            "best_iteration": old["best_iteration"],
        },
        "reading": {},
    }


def _from_format_2(old: Json) -> Json:
    """It left no column out, and did not note whether training had a row with no input at all.

    Training can have had one only if every variable had gaps, or if partial_fit brought it later.
    """
    features = old["features"]
    encoding = features["encoding"]
    n_variables = len(encoding["variables"]) if encoding else features["n_columns"]
    fills_empty_rows = len(features["gap_counts"]) == n_variables or old["run"].get("streamed")
    added = {"left_out": {}, "fills_empty_rows": bool(fills_empty_rows)}
    return old | {"format": 3, "features": features | added}
