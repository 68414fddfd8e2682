"""Which keys of a sweep vary, and how to lay its configurations out without ever pooling two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sweeps.report.labels import config_text, describe, describe_rows, telling_keys
from sweeps.report.summary import summary_keys

NO_EPSILON = "unknown"
# No line or map runs across these: their results are of other instances, code or inputs.
APART = ("instance", "code", "copy", "instance.contents", "instance.source", "algorithm.source")
_ALWAYS_NAMED = ("algorithm.epsilon", "algorithm.graph_error")  # settings made part of a method


@dataclass(frozen=True)
class Panel:
    """Configurations that differ only in their method and along the axes asked for.

    Attributes:
        title: The values that set this panel apart.
        rows: Its rows of the summary.
        companions: Keys that change in step with an axis.
    """

    title: str
    rows: pd.DataFrame
    companions: tuple[str, ...] = ()


class Design:
    """A summary's keys, split into the method (an algorithm with its options) and the setting."""

    def __init__(self, summary: pd.DataFrame) -> None:
        self.summary = summary
        self.text = text = config_text(summary, summary_keys(summary))
        if "algorithm" not in text:
            text.insert(0, "algorithm", "")
        # Running without an ε makes another method, to be drawn beside the rest.
        if "epsilon" in text and text["epsilon"].nunique() > 1:
            unknown = text["epsilon"] == NO_EPSILON
            text["algorithm.epsilon"] = np.where(unknown, NO_EPSILON, "").astype(object)
            text["epsilon"] = text["epsilon"].mask(unknown, "")
        # A fraction of no error means nothing, unless it is all that tells two rows apart.
        if {"graph_error", "graph_error_fraction"} <= set(text):
            fraction = text["graph_error_fraction"].mask(text["graph_error"] == "none", "")
            is_idle = text["graph_error_fraction"][fraction == ""].nunique() == 1
            if is_idle and text["graph_error_fraction"].nunique() > 1:
                text["graph_error_fraction"] = fraction
        # Results of other code or inputs can share all their keys.
        if text.duplicated().any():
            text["copy"] = (text.groupby(list(text)).cumcount() + 1).astype(str).astype(object)
        self.varying = [key for key in text if text[key].nunique() > 1]
        self.settings = [key for key in self.varying if key.partition(".")[0] != "algorithm"]
        # A name always shows these keys where they stray from their usual value.
        self._usual = {key: text[key].mode()[0] for key in self.settings if "." not in key}

    def has_copies(self, rows: pd.DataFrame) -> bool:
        """Whether any two of these rows share all their keys."""
        return bool(
            self.text.loc[rows.index].drop(columns="copy", errors="ignore").duplicated().any()
        )

    def numbers(self, key: str) -> pd.Series:
        """Return a key's values as numbers, NaN where they are none."""
        if key not in self.text or key in APART:
            return pd.Series(np.nan, index=self.text.index)
        values = pd.to_numeric(self.text[key], errors="coerce").astype(float)
        return values.where(np.isfinite(values))

    def is_numeric(self, key: str) -> bool:
        """Whether every value of a key that is not null is a number, and there are several."""
        numbers = self.numbers(key)
        return numbers.nunique() > 1 and numbers.count() == (self.text[key] != "").sum()

    def methods(self, without: Sequence[str] = ()) -> pd.Series:
        """Return each row's algorithm, with the options that tell it from others of its name."""
        options = [k for k in self.text if k.startswith("algorithm.") and k not in without]
        names = self.text["algorithm"].copy()
        for name, rows in self.text.groupby("algorithm"):
            # A plug-in has no name but its target.
            named = [*_ALWAYS_NAMED, "algorithm._target_" * name.startswith("custom")]
            keys = [k for k in options if rows[k].nunique() > 1 or k in named]
            names.loc[rows.index] = describe_rows(rows[["algorithm", *keys]])
        return names.str.replace("_target_=", "")

    def setting_names(self) -> pd.Series:
        """Return a name for each row's setting. Rows share one only if they share a setting."""
        text = self.text[[k for k in self.text if k in self.settings or k == "instance"]]
        telling = telling_keys(text)
        names = [self._name(row, telling) for row in text.to_dict("records")] or [""] * len(text)
        return pd.Series(names, index=text.index, dtype=object).replace("", "default")

    def outline(self, methods: pd.Series | None = None) -> pd.DataFrame:
        """Return the `section` and `name` of each row that has a method, in reading order.

        Methods stand under their setting, or the settings under the only method.
        """
        methods = self.methods() if methods is None else methods
        settings = self.setting_names()[methods.index]
        sections, names = (settings, methods) if methods.nunique() > 1 else (methods, settings)
        outline = pd.DataFrame({"section": sections, "name": names})
        return outline.iloc[pd.factorize(sections)[0].argsort(kind="stable")]

    def panels(self, axes: Sequence[str] = (), rows: pd.DataFrame | None = None) -> list[Panel]:
        """Split rows until those of a panel differ only in their method and along `axes`."""
        rows = self.summary if rows is None else rows
        keys = [key for key in self.settings if key not in axes]
        codes = {key: pd.factorize(self.text.loc[rows.index, key])[0] for key in [*keys, *axes]}
        found: list[tuple[np.ndarray, list[str], tuple[str, ...]]] = []

        def split(at: np.ndarray, used: list[str]) -> None:
            sizes = {key: len(set(codes[key][at].tolist())) for key in keys}
            varying = [key for key in keys if sizes[key] > 1]
            companions = tuple(
                key
                for key in varying
                if key not in APART and any(_in_step(codes[key][at], codes[a][at]) for a in axes)
            )
            if rest := [key for key in varying if key not in companions]:
                key = min(rest, key=lambda key: (key != "instance", sizes[key]))
                for value in pd.unique(codes[key][at]):
                    split(at[codes[key][at] == value], [*used, key])
            else:
                found.append((at, used, companions))

        if len(rows):
            split(np.arange(len(rows)), [])
        panels = []
        for at, used, companions in found:
            first = self.text.loc[rows.index[at[0]]].items()
            fixed = {key: value for key, value in first if key not in (*axes, *companions)}
            panels.append(Panel(self._name(fixed, used), rows.iloc[at], companions))
        return panels

    def _name(self, values: Mapping[Any, str], needed: Sequence[str]) -> str:
        return describe(
            {
                key: value
                for key, value in values.items()
                if key in needed or key == "instance" or self._usual.get(key, value) != value
            }
        )


def _in_step(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether each value of one goes with exactly one value of the other."""
    first, second = a.tolist(), b.tolist()
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))
