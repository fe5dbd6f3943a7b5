"""Put any Python engine behind the twinstep protocol. See `docs/reference/kits.md`."""

from .functions import serve_functions
from .game import Game, serve_game
from .marks import mark
from .serve import Message, OpError, serve

__all__ = ["Game", "Message", "OpError", "mark", "serve", "serve_functions", "serve_game"]
