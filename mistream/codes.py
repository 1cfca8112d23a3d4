"""The MISC code tables, spelled as in Gibson et al. (2016), Table 1."""

from collections.abc import Iterable

NAMES = {
    "ADP": "Advise with permission",
    "ADW": "Advise without permission",
    "AF": "Affirm",
    "CO": "Confront",
    "DI": "Direct",
    "EC": "Emphasize control",
    "FA": "Facilitate",
    "FI": "Filler",
    "GI": "Giving information",
    "QUC": "Closed question",
    "QUO": "Open question",
    "RCP": "Raise concern with permission",
    "RCW": "Raise concern without permission",
    "REC": "Complex reflection",
    "RES": "Simple reflection",
    "RF": "Reframe",
    "ST": "Structure",
    "SU": "Support",
    "WA": "Warn",
    "C+": "Commitment to change",
    "C-": "Commitment not to change",
    "FN": "Follow/neutral",
    "O+": "Other change talk",
    "O-": "Other sustain talk",
    "R+": "Reason to change",
    "R-": "Reason not to change",
    "TS+": "Taking steps toward change",
    "TS-": "Taking steps away from change",
}
MISC28 = tuple(NAMES)
MISC8 = ("CLI", "COU", "FA", "GI", "QUC", "QUO", "REC", "RES")

# Each role's last category is the one that a turn has when it holds none of the others.
CATEGORIES = {
    "counselor": {
        "question": ("QUC", "QUO"),
        "reflection": ("REC", "RES", "RF"),
        "input": ("ADP", "ADW", "CO", "DI", "GI", "RCP", "RCW", "WA"),
        "other": ("AF", "EC", "FA", "FI", "ST", "SU"),
    },
    "client": {
        "change": ("C+", "O+", "R+", "TS+"),
        "sustain": ("C-", "O-", "R-", "TS-"),
        "neutral": ("FN",),
    },
}
CATEGORY_OF = {code: name for table in CATEGORIES.values() for name, codes in table.items() for code in codes}
ROLE_OF = {code: role for role, table in CATEGORIES.items() for codes in table.values() for code in codes}
CODES_OF = {role: [code for code in MISC28 if ROLE_OF[code] == role] for role in CATEGORIES}
GROUP_OF = {code: code if code in MISC8 else "CLI" if ROLE_OF[code] == "client" else "COU" for code in MISC28}
NON_ADHERENT = frozenset({"ADW", "CO", "DI", "RCW", "WA"})


def misc8(codes: Iterable[str]) -> list[str]:
    """The MISC8 groups of some MISC28 codes, sorted."""
    return sorted({GROUP_OF[code] for code in codes})
