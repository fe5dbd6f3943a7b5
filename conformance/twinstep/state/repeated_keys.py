"""Finding a key that a packed map holds twice. A decoder would keep only its last value."""

from collections import Counter

from msgspec import Raw, msgpack

# By the first byte of a map: how many bytes its header takes.
MAP_HEADERS = {**dict.fromkeys(range(0x80, 0x90), 1), 0xDE: 3, 0xDF: 5}
LIST_STARTS = frozenset({*range(0x90, 0xA0), 0xDC, 0xDD})
LIST_32 = b"\xdd"

_decode_members = msgpack.Decoder(dict[str, Raw]).decode
_decode_elements = msgpack.Decoder(list[Raw]).decode


def members_of(packed: bytes | Raw, name: str = "vars") -> dict[str, Raw]:
    """A map's members, each still packed. Raises ValueError if the map has a key twice."""
    members, view = _decode_members(packed), memoryview(packed)
    header = MAP_HEADERS[view[0]]
    size = view[0] & 0x0F if header == 1 else int.from_bytes(view[1:header])
    if len(members) < size:
        # Under the header of a list, the same bytes give every key and value in turn.
        keys = _decode_elements(LIST_32 + (2 * size).to_bytes(4) + view[header:])[::2]
        [(key, _)] = Counter(map(msgpack.decode, keys)).most_common(1)
        raise ValueError(f"{name} has the key {key!r} twice")
    return members


def refuse_repeated_keys(packed: bytes | Raw, name: str) -> None:
    """Raise ValueError if a map at any depth of this value has a key twice."""
    first = memoryview(packed)[0]
    if first in MAP_HEADERS:
        for key, member in members_of(packed, name).items():
            if len(member) > 4:  # No shorter value can hold two keys and their values.
                refuse_repeated_keys(member, f"{name}.{key}")
    elif first in LIST_STARTS:
        for index, element in enumerate(_decode_elements(packed)):
            if len(element) > 4:
                refuse_repeated_keys(element, f"{name}[{index}]")
