"""The rungs of the story suite."""

# Each rung, lowest first, with those that it stands on.
RUNGS: dict[str, tuple[str, ...]] = {
    "handshake": (),
    "digest": ("handshake",),
    "generator": ("handshake",),
    "state": ("digest",),
    "conditions": ("state",),
    "effects": ("conditions",),
    "refusals": ("effects",),
    "stories": ("refusals",),
    "strategies": ("stories", "generator"),
    "repeatability": ("stories",),
    "validation": ("state",),
    "sizes": ("strategies",),
}
