"""Starts the Python tracer: `python python_start.py SCRIPT ...` or `... -m MODULE ...`.

It runs in the engine's own Python, which may not have twinstep. So this folder is imported as a
package of its own, and uses the standard library alone.
"""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    package = sys.modules["_twinstep_tracers"] = ModuleType("_twinstep_tracers")
    package.__path__ = [str(Path(__file__).parent)]
    import_module("_twinstep_tracers.python_tracer").main()
