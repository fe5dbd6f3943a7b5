"""What a step can be given: listed choices or button masks."""
