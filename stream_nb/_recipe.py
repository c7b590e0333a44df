"""Every choice that turns counts into a classifier, and the two presets."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

from ._kernel import TextReader
from ._types import Label, plain

# Stored counts only mean something under the rules that made them. A change to how native/ reads
# a text needs a new version, and must keep the old rules for old snapshots.
# Version 2 masks links with no scheme. It concerns only the "tweets" tokenizer.
FEATURES_VERSION = 2

# Counts made under different values of these cannot be added together.
COUNTING = ("tokenizer", "pairs", "pieces", "presence", "half_life")

PRIOR_POWERS = {"learned": 1.0, "softened": 0.5, "uniform": 0.0}

Priors = Literal["learned", "softened", "uniform"] | Mapping[Label, float]


@dataclass(frozen=True)
class Recipe:
    """The defaults are the textbook's. `TextClassifier` describes the fields."""

    tokenizer: str = "words"
    pairs: bool = False
    pieces: bool = False
    presence: bool = False
    alpha: float = 1.0
    smoothing: str = "uniform"
    unknown: str = "score"
    priors: Priors = "learned"
    calibrate: bool = False
    max_features: int | None = None
    half_life: float | None = None
    features_version: int = 1  # no option: a model keeps the one that it was started with

    def __post_init__(self) -> None:
        check_choice("tokenizer", self.tokenizer, ("tweets", "words"))
        check_choice("smoothing", self.smoothing, ("proportional", "uniform"))
        check_choice("unknown", self.unknown, ("ignore", "score"))
        for name in ("pairs", "pieces", "presence", "calibrate"):
            check_choice(name, getattr(self, name), (True, False))
        _check_positive("alpha", self.alpha)
        if self.half_life is not None:
            _check_positive("half_life", self.half_life)
        if self.max_features is not None:
            _check_positive("max_features", self.max_features, Integral)
        if isinstance(self.priors, Mapping):
            for label, prior in self.priors.items():
                _check_positive(f"the prior of {label!r}", prior)
        else:
            check_choice("priors", self.priors, tuple(PRIOR_POWERS))

    def text_reader(self) -> TextReader:
        return TextReader(
            tweets=self.tokenizer == "tweets",
            pairs=self.pairs,
            pieces=self.pieces,
            presence=self.presence,
            bare_links=self.features_version >= 2,
        )

    def check_labels(self, labels: Iterable[Label]) -> None:
        """Raise ValueError unless each of these can be a class."""
        for label in map(plain, labels):
            if label is None or (label == label) is not True:  # None, NaN and pandas's NA
                raise ValueError(f"a label must have a value, but got {label!r}")
            if isinstance(self.priors, Mapping) and label not in self.priors:
                raise ValueError(f"no prior was given for the class {label!r}")

    def differences(self, other: "Recipe", names: tuple[str, ...] | None = None) -> str:
        """Such as "alpha: 1.0 against 2.0"; empty if there are none."""
        ours, theirs = asdict(self), asdict(other)
        return ", ".join(
            f"{name}: {ours[name]!r} against {theirs[name]!r}"
            for name in names or OPTIONS
            if ours[name] != theirs[name]
        )


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def _check_positive(name: str, value: Any, kind: type = Real) -> None:
    numeric = isinstance(value, kind)
    if not (numeric and 0 < value < math.inf):
        noun = "whole number" if kind is Integral else "finite number"
        raise ValueError(f"{name} must be a {noun} above 0, not {value!r}")


OPTIONS = tuple(field.name for field in fields(Recipe) if field.name != "features_version")

# Snapshots of format 1 store null for an option that came from its preset. To change a value here,
# first make the snapshot reader fill in the old one for them.
PRESETS = {
    "textbook": Recipe(),
    "tweets": Recipe(
        tokenizer="tweets",
        pairs=True,
        pieces=True,
        presence=True,
        alpha=1.5,
        smoothing="proportional",
        unknown="ignore",
        calibrate=True,
    ),
}


def recipe_for(parameters: Mapping[str, Any]) -> Recipe:
    """The recipe of a new `TextClassifier`: its preset's, with each option that is not None."""
    check_choice("preset", parameters["preset"], tuple(PRESETS))
    chosen = {name: parameters[name] for name in OPTIONS if parameters[name] is not None}
    recipe = replace(PRESETS[parameters["preset"]], **chosen)
    return replace(recipe, features_version=FEATURES_VERSION if recipe.tokenizer == "tweets" else 1)


def changed(stored: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Stored parameters with changes. A new preset takes over what the old one had decided."""
    parameters, old = dict(stored), stored.get("preset")
    if old in PRESETS and changes.get("preset", old) != old:
        usual = asdict(PRESETS[old])
        parameters |= {name: None for name in OPTIONS if stored.get(name) == usual[name]}
    return parameters | dict(changes)
