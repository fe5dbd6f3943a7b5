"""The ladder of cases that `check` climbs, for any family that has a suite."""
