"""An engine's failure to answer."""

from ..findings import Finding


class EngineFailure(Exception):
    """`code` is set when the engine did answer, with an error, and is still running."""

    def __init__(self, finding: Finding, code: str | None = None) -> None:
        super().__init__(finding.message)
        self.finding = finding
        self.code = code
