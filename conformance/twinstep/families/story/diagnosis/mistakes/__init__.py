"""The mistakes that can be named. Each overrides one rule of the model."""

# Importing a module enters its mistakes in the table.
from . import canonical, conditions, effects, numbers, play, reading, sampling  # noqa: F401
