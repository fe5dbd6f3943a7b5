"""The names, texts and numbers on which ports go wrong.

Each pool repeats the entries that should come up more often.
"""

from .spelling import Verbatim

GROUP_SIZE = 6
NAME_CHARACTERS = "a" + "".join(c for c in map(chr, range(0x21, 0x7F)) if c not in "a|,=>")

# A story takes its names from one group, so that names which are mistaken for one another, or
# sorted wrongly, meet in it.
NAMES = (
    ("a", "b", "c", "d", "e", "f"),
    ("a", "B", "A", "b", "_", "Z"),
    ("a", "a1", "a-", "a_", "aa", "a!"),
    ("10", "2", "010", "0", "-1", "1e1"),
    ("1", "1.0", "01", "0x1", "4294967296", "9"),
    ("a10", "a2", "a02", "A1", "a.b", "ab"),
    ("__proto__", "constructor", "toString", "length", "hasOwnProperty", "valueOf"),
    ("null", "true", "false", "undefined", "nil", "NaN"),
    ("a", "aff.a", "flag.a", "item.a", "a.a", "."),
    ("id", "and", "not", "flag", "ending", "__index"),
    ('"', "\\", "/", "%s", "\\u0041", "$&"),
    ("~", "!", "[", "{", "<", "#"),
    ("a:b", "a", "b:a", "b", "a-b", "a-"),
    ("n" * 128, "n" * 127, "n" * 127 + "N", "n" * 64, "n" * 32, "n"),
    ("costarring", "liquid", "Aa", "BB", "declinate", "macallums"),  # Their hashes collide.
)

CHOICE_IDS = (
    ("go", "stay", "look", "take", "ask", "wait"),
    ("go", "Go", "go ", " go", "GO", "g"),
    ("10", "2", "1", "0", "01", "-1"),
    ("__proto__", "constructor", "null", "toString", "length", "true"),
    ("\u00e9", "e\u0301", "\u00c9", "\u00df", "ss", "\u0130"),
    ("\U0001f600", "\uff5e", "\u65e5\u672c", "\U0001f601", "\U0010ffff", "\u0645"),
    ("a\u2028b", "\ufeff", "\u00a0", " ", "\u2029", "\ufffd"),
    ("a,b", "a|b", "a>b", '"', "\\", "--a=b"),
)
# Tried in every story, which may or may not list them.
STRANGE_CHOICE_IDS = ("nothing", "constructor", "__proto__", "0")

ENDINGS = ("end", "", " ", "0", "", "false", "null", "End ", "e\u0301\U0001f600", "a\n\x00\u2028")
# Characters that are not variables can have any id.
NON_VARIABLES = ("z", "", "a b", "\u00e9|")

INITS = (0, 1, 50, 99, 100, 100, 2, 10, 49)
AMOUNTS = (
    1,
    -1,
    0,
    1,
    -1,
    2,
    -2,
    10,
    50,
    -50,
    99,
    100,
    -100,
    101,
    256,
    -200,
    65536,
    10**6,
    -(10**6),
)
THRESHOLDS = (0, 1, 100, 0, 100, 2, 50, 99, 101, -1, 9, 256, 10**6, -(10**6))
COUNTS = (1, 0, 1, 0, 1, 0, 1, 2, 2, -1, -1, 100, 101, 256, 65536, 10**6, -(10**6))
COMPARATORS = (">=", "<", "==", "!=")
NESTINGS = ((0, ("not",)),) * 80 + tuple(
    (depth, operators)
    for depth in (9, 49, 50)
    for operators in (("not",), ("not",), ("and",), ("or",), ("not", "and", "or"))
)
# More entries than fit a short array, a bit set or a byte. Such stories are slow, so few.
EXTRAS = (0,) * 94 + (12, 12, 20, 34, 66, 260)

SPELLINGS = ("plain",) * 10 + (
    "fraction",
    "fraction",
    "exponent",
    "scaled up",
    "scaled down",
    "just over",
    "just under",
)
ESCAPES = ("needed", "needed", "needed", "non-ascii", "non-ascii", "all")
SPACES = ("", "", "", "", " ", "\n", "\r\n\t")
# What a name list's keys hold, if it is written as an object.
LIST_VALUES = (True, 0, False, None, 1, 7, "", {"init": 5})

# The members that may be absent, each with its value when it is present but empty.
OPTIONAL: dict[str, dict[str, object]] = {
    "story": {"metrics": {}},
    "meta": {"title": ""},
    "node": {"ending": "", "choices": []},
    "choice": {"when": None, "effects": {}},
    "effects": {"set": {}, "add": {}, "grant": {}, "revoke": []},
}

_NEVER = ["flag", "never", 1]
# Members that mean nothing, by the object that holds them. Most look as if they did.
IGNORED: tuple[tuple[str, str, object], ...] = (
    ("node", "text", "Hello."),
    ("node", "Ending", "decoy"),
    ("node", "ID", "decoy"),
    ("node", "CHOICES", []),
    ("node", "when", _NEVER),
    ("node", "effects", {"set": {"decoy": 1}}),
    ("choice", "text", '\u00e9\U0001f600\u2028\x00 // /* "}'),
    ("choice", "When", _NEVER),
    ("choice", "GOTO", "decoy"),
    ("choice", "Id", "decoy"),
    ("choice", "Effects", {"set": {"decoy": 1}}),
    ("choice", "set", {"decoy": 1}),
    ("choice", "ending", "decoy"),
    ("choice", "__proto__", {"when": _NEVER}),
    ("effects", "Set", {"decoy": 1}),
    ("effects", "GRANT", {"decoy": 1}),
    ("effects", "sound", "bell"),
    ("character", "init", 7),
    ("character", "name", None),
    ("affinity", "Init", 7),
    ("affinity", "min", 20),
    ("affinity", "max", 30),
    ("state", "Vars", ["decoy"]),
    ("meta", "Start", "decoy"),
    ("meta", "title", "\u00e9\n"),
    ("meta", "version", 0.5),
    ("story", "start", "decoy"),
    ("story", "metrics", {"coverage_target_permille": 1000}),
    ("story", "", [None, {}, []]),
    ("story", "huge", Verbatim("[1e999,-1e999,123456789012345678901234567890]")),
    ("story", "deep", Verbatim("[" * 99 + "]" * 99)),
)
