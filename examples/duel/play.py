"""Play a replay as the desktop game does, and write its log: play.py REPLAY LOG"""

import json
import sys
from pathlib import Path

from duel import Duel

replay = json.loads(Path(sys.argv[1]).read_text())
game = Duel(json.loads(Path("rules.json").read_text()), replay["seed"])
with Path(sys.argv[2]).open("w") as log:
    print(json.dumps({"step": 0, **game.state()}), file=log, flush=True)
    for step, order in enumerate(replay["choices"], 1):
        game.step(order)
        print(json.dumps({"step": step, **game.state()}), file=log, flush=True)
