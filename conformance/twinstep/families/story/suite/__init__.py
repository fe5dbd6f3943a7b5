"""The golden suite, and the ladder that `check` climbs."""
