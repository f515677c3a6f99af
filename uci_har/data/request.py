"""What a user asks of some data. Each source obeys a flag or refuses it."""

from dataclasses import asdict, dataclass, field

from uci_har.errors import HarError
from uci_har.sensors.hints import Hints

NOBODY = "none"
"""As `--subject`: do not tell people apart."""


@dataclass(frozen=True)
class Request:
    """`load_data` describes each field."""

    view: str = "motion"
    split_seed: int | None = 0
    hints: Hints = field(default_factory=Hints)
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    background: str | None = None
    sensors: tuple[str, ...] = ()
    features: tuple[str, ...] | None = None
    per_step: bool = False
    window: int | None = None
    rate: float | None = None

    @property
    def ignores_people(self) -> bool:
        return (self.hints.subject or "").casefold() == NOBODY

    @property
    def flags(self) -> list[str]:
        """The names of the data flags that were given."""
        own = {"keep": self.keep, "drop": self.drop, "background": self.background}
        values = asdict(self.hints) | own
        return [name for name, value in values.items() if value not in (None, (), [])]

    def refuse(self, flags: set[str], what: str) -> None:
        """Raise an error if any of `flags` was given. `what` names the data in the message."""
        for name in self.flags:
            if name in flags:
                flag = name.replace("_", "-")
                raise HarError(f"`--{flag}` does not apply to {what}. Leave it out.")

    def allow_only(self, flags: set[str], what: str) -> None:
        self.refuse(set(self.flags) - flags, what)
