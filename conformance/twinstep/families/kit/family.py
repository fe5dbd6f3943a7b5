"""What the harness knows of the kit game: its suite."""

from ...family import Family
from ...suite.case import Suite


class KitFamily(Family):
    def __init__(self) -> None:
        super().__init__("kit/1")

    def suite(self) -> Suite:
        from .cases import KitSuite  # Only `check` needs it.

        return KitSuite()
