"""Put any Python engine behind the twinstep protocol. See `docs/reference/kits.md`."""

from .game import Game, serve_game
from .serve import Message, OpError, serve

__all__ = ["Game", "Message", "OpError", "serve", "serve_game"]
