"""What a step can be given: listed choices, button masks, or values that fit a schema."""
