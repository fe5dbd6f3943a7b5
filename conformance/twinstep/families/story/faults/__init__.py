"""Faulty engines, which prove that the suite catches and names the mistakes that ports make."""

from .fault import CONTROLS, Fault, catalogue, faulty_engine

__all__ = ["CONTROLS", "Fault", "catalogue", "faulty_engine"]
