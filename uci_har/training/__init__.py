"""Fitting, splitting and comparing."""
