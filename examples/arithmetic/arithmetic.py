"""Each operation as a Python programmer would first write it."""

import math

from twinstep_kit import serve_functions

serve_functions(
    {
        "add": lambda a, b: a + b,
        "multiply": lambda a, b: a * b,
        "divide": lambda a, b: a / b,
        "sqrt": math.sqrt,
        "sin": math.sin,
        "pow": math.pow,
        "floor": math.floor,
        "round": round,
        "integer_divide": lambda a, b: a // b,
        "remainder": lambda a, b: a % b,
        "multiply_32_bits": lambda a, b: a * b % 2**32,
        "float_to_text": str,
        "two_decimals": lambda number: f"{number:.2f}",
        "sort_strings": sorted,
    },
    name="python",
)
