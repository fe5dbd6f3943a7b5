"""32-bit FNV-1a."""

BASIS = 2166136261
PRIME = 16777619


def fnv1a(text: str) -> int:
    value = BASIS
    for byte in text.encode():
        value = ((value ^ byte) * PRIME) & 0xFFFFFFFF
    return value
