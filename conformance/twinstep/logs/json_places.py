"""Finding a variable in the text of a JSON object."""

import re
from itertools import islice

from ..state import flatten
from .fields import folded
from .values import decode_object

JSON_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"(?P<colon>\s*:)?|[{\[]|[\w.+-]+')


def offset_of(name: str, text: bytes) -> int | None:
    """Give the byte at which a variable's value starts. Flat names come in the text's order."""
    names = [*map(folded, flatten(decode_object(text)))]
    if folded(name) not in names:
        return None
    values = (token for token in JSON_TOKEN.finditer(text) if not token["colon"])
    return next(islice(values, names.index(folded(name)) + 1, None)).start()
