"""Gluon blocks, and the recipes and traced graphs that load without MXNet."""
