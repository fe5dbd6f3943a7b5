"""The variables that an engine inherits, and those whose values must stay out of reports."""

import json
import os
import re
from collections.abc import Mapping

# What Dask sets, by default, in its workers and in any process that starts one. A fixed hash seed
# would hide the bugs of set order, and one thread those of parallel sums.
SET_BY_DASK = {
    "PYTHONHASHSEED": "6640",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TRIM_THRESHOLD_": "65536",
}
SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|LICEN[CS]E)_?KEY"
    r"|_(KEY|PASS|PWD|PAT|AUTH|DSN)$",
    re.IGNORECASE,
)
# Shorter values, such as `1` and `false`, are settings, and masking them would garble a log.
SHORTEST_SECRET = 6
TELLING_LENGTH = 8
"""A piece of a secret that is this long tells too much of it."""


def inherited_environment() -> dict[str, str]:
    """This process's variables, less any that Dask has put there."""
    if os.environ.get("PYTHONHASHSEED") != SET_BY_DASK["PYTHONHASHSEED"]:
        return dict(os.environ)
    return {name: value for name, value in os.environ.items() if SET_BY_DASK.get(name) != value}


class Secrets:
    """The values of an environment's secret variables. Each line of a value counts by itself."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        masks = {
            line.encode(errors="surrogateescape"): f"<{name}>".encode(errors="replace")
            for name, value in environment.items()
            if SECRET_NAME.search(name)
            for line in map(str.strip, value.splitlines())
            if len(line) >= SHORTEST_SECRET and line not in name
        }
        self._masks = sorted(masks.items(), key=lambda pair: -len(pair[0]))

    def masked(self, data: bytes) -> bytes:
        """The data, with each secret replaced by its variable's name."""
        for secret, mask in self._masks:
            data = data.replace(secret, mask)
        return data

    def concealed(self, text: str) -> str:
        """Mask a text in which a secret may have been cut short, escaped, or listed as bytes."""
        text = self.masked(text.encode(errors="replace")).decode(errors="replace")
        for secret, mask in self._masks:
            for at in range(max(1, len(secret) - TELLING_LENGTH + 1)):
                piece = secret[at : at + TELLING_LENGTH]
                plain = piece.decode(errors="replace")
                spellings = plain, json.dumps(plain, ensure_ascii=False)[1:-1]
                if any(each in text for each in (*spellings, ",".join(map(str, piece)))):
                    return mask.decode()
        return text
