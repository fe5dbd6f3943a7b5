"""The family `kit/1`: the game of spec/kit-game.md, and the suite that holds kits to it."""
