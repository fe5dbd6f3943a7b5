"""The explorer, which steers runs towards states that random play seldom reaches.

An engine is deterministic, so the start of a run is as good as a saved state. The explorer keeps a
population of such `RunPrefix`es, which reports call paths. In each epoch it selects a few, goes on
from them with new inputs, and keeps what is best: by the user's score (`ranking.py`), or else by
what is new (`novelty.py`). Every run is judged as any other, so searching is also comparing.
"""
