"""What is probably a mistake in a valid story."""

import json

from twinstep_story import Story

from .flow import flow_warnings
from .members import member_warnings
from .names import name_warnings
from .places import Remark

__all__ = ["Remark", "remarks_on"]


def remarks_on(story: Story, text: str) -> list[Remark]:
    """Likely causes first: a misspelt member or name is often why a node has no route."""
    document = json.loads(text, parse_int=float)
    return [*member_warnings(document), *name_warnings(story, document), *flow_warnings(story)]
