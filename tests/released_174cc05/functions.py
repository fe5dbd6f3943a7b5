"""Two plain functions. With FLAW set, `wrap` takes the sign of its first argument."""

import os

from twinstep_kit import serve_functions


def wrap(value, size):
    if os.environ.get("FLAW") and value < 0:
        return -(-value % size)
    return value % size


def label(name, weight):
    if not name:
        raise ValueError("no name")
    return {"name": name, "half": weight / 2}


serve_functions({"wrap": wrap, "label": label}, name="python")
