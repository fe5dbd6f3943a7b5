"""The wheel's build hook: compile the TypeScript engine, and ship it with the spec and cases."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilderConfig

DATA = ("golden", "spec", "ts_engine/dist")


class BuildHook(BuildHookInterface[WheelBuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        subprocess.run([sys.executable, root / "ts_engine/build.py"], check=True)
        # An editable install reads these from the checkout.
        if version != "editable":
            for directory in DATA:
                build_data["force_include"][str(root / directory)] = f"twinstep/_data/{directory}"
