"""Activity recognition from phone motion sensors."""

__version__ = "0.1.0"
