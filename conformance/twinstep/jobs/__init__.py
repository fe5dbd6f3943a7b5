"""The jobs behind the commands. Each returns a Report, whatever goes wrong."""
