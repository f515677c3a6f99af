"""The published run that `reproduce` repeats."""

from dataclasses import replace

from uci_har.models.recipes import RECIPES, Recipe

CONFUSION = (
    (477, 15, 4, 0, 0, 0),
    (108, 359, 4, 0, 0, 0),
    (13, 42, 365, 0, 0, 0),
    (0, 0, 0, 454, 37, 0),
    (0, 0, 0, 141, 391, 0),
    (0, 0, 0, 16, 0, 521),
)
ACCURACY = 2567 / 2947
TRAIN_ACCURACY = (
    *(0.1856, 0.2610, 0.5551, 0.5191, 0.6466, 0.7338, 0.8191, 0.8819, 0.8928, 0.9087),
    *(0.8986, 0.8968, 0.9155, 0.9289, 0.9270, 0.9344, 0.9337, 0.9341, 0.9333, 0.9341),
)
USUAL_RANGE = (0.83, 0.90)
"""Where nine in ten of our seeds land; docs/reproduction.md has the measurement."""
FINGERPRINT = "a2ee3eaac3073d56-3054ae0e66752cea"
"""Of the official data's 66 columns and labels."""


def comparable(recipe: Recipe, fingerprint: str) -> bool:
    """Whether a run is the published experiment: the unchanged recipe on the official data."""
    as_published = replace(recipe, min_steps=RECIPES["mlp"].min_steps) == RECIPES["mlp"]
    return as_published and fingerprint == FINGERPRINT
