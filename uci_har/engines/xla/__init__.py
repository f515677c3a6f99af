"""The compiled engine. It knows operators, never models, and does not import MXNet."""
