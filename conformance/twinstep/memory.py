import gc


def collect_garbage_rarely() -> None:
    """For processes of our own. Results hold no cycles, so looking for them there is wasted."""
    gc.set_threshold(500_000)
