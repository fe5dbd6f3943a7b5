"""The wheel's build hook: compile the TypeScript engine, and ship it with the other data."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilderConfig

DATA = ("golden", "spec", "ts_engine/dist", "kits/*/kit", "kits/*/usage.txt")


class BuildHook(BuildHookInterface[WheelBuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        subprocess.run([sys.executable, root / "ts_engine/build.py"], check=True)
        # An editable install reads these from the checkout.
        if version != "editable":
            for path in (path for pattern in DATA for path in root.glob(pattern)):
                inside = path.relative_to(root).as_posix()
                build_data["force_include"][str(path)] = f"twinstep/_data/{inside}"
