"""What must hold of any run of the game, whether or not the twins agree."""

from twinstep import Step, causal, liveness, safety

LEFT, RIGHT, JUMP = 1, 2, 4


def value(step: Step, name: str) -> int:
    return int(step.vars[name])


def enemies(step: Step) -> int:
    return sum(name.startswith("enemy") for name in step.vars)


@safety
def speed_is_limited(step: Step) -> bool:
    """The player runs at no more than 48 units a frame, and rises or falls at no more than 120."""
    return abs(value(step, "vx")) <= 48 and abs(value(step, "vy")) <= 120


@causal
def falls_only_without_ground(before: Step, mask: str, after: Step) -> bool:
    """The player's height does not change from one frame on the ground to the next."""
    grounded = value(before, "ground") and value(after, "ground")
    return not grounded or value(before, "y") == value(after, "y")


@causal
def rises_only_by_jump_or_stomp(before: Step, mask: str, after: Step) -> bool:
    """Upward speed comes only from a jump off the ground, or from landing on an enemy."""
    if value(after, "vy") >= min(value(before, "vy"), 0):
        return True
    return bool(int(mask) & JUMP and value(before, "ground")) or enemies(after) < enemies(before)


@liveness(within=7, during=lambda step, mask: int(mask) & (LEFT | RIGHT) == RIGHT)
def holding_right_moves_right(start: Step, now: Step) -> bool:
    """Holding right sends the player right within 7 frames, unless a wall is in the way."""
    return value(now, "vx") > 0 or bool(value(now, "wall"))


@liveness(within=7, during=lambda step, mask: int(mask) & (LEFT | RIGHT) == LEFT)
def holding_left_moves_left(start: Step, now: Step) -> bool:
    """Holding left sends the player left within 7 frames, unless a wall is in the way."""
    return value(now, "vx") < 0 or bool(value(now, "wall"))


@liveness(within=15, during=lambda step, mask: not int(mask) & (LEFT | RIGHT))
def letting_go_stops(start: Step, now: Step) -> bool:
    """With no direction held, the player stops within half a second."""
    return value(now, "vx") == 0
