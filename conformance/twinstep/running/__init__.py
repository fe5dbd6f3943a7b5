"""Playing runs on sources of results, and counting what they show."""
