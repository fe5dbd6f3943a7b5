"""The explorer, which steers runs towards new states."""
