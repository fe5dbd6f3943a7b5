"""The programs that run inside a traced engine."""
