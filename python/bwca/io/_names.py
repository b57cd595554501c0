"""What the name of a column says about its role."""

import re
from enum import Enum, auto
from functools import lru_cache

from bwca._geography import named_axis, words
from bwca.io._wording import fold


class Role(Enum):
    COUNTER = auto()  # Numbers the rows of its own file, and means nothing in another.
    ID = auto()
    LATITUDE = auto()
    LONGITUDE = auto()
    X = auto()
    Y = auto()
    Z = auto()
    DATE = auto()
    WEIGHT = auto()
    LABEL = auto()
    COST = auto()
    ATTRIBUTE = auto()  # Of a link or a row: no cost, weight or coordinate.


_NODE = r"(nodes?|vertex|junction|intersection|vid|osmid|zone|taz)(id|no|nr|number|code|name)?"
_THING = (
    "node|vertex|junction|point|site|station|customer|client|facility|store|depot|warehouse|"
    "tract|zone|taz|stop|place|location|origin|destination|link|edge|arc|segment"
)
# Whole names, without letter case and punctuation. The first that fits counts.
_WHOLE = {
    Role.COUNTER: r"objectid\d*|oid|(ogc|orig)?fid\d*|gid|index|idx|(index)?level\d|unnamed\d+|"
    r"row(id|no|nr|num|number|names?)?|rn|seq|pathseq|counter|serial|(destination|near)?rank",
    Role.ID: rf"(u|uu|gu|geo|osm|geoname|global|input|target|{_THING})?id|geoid\d+|{_NODE}|"
    rf"({_THING})(no|nr|num|number|code|name)?|key|code|no|nr|name|zip|zipcode|postcode|fips",
    Role.DATE: r"year|yr|month|day|week|quarter|date|datetime|timestamp|created|updated|"
    r"jahr|datum|fecha|année",
    Role.WEIGHT: r"weights?|(total|tot|sum|join|num|n)?(pop(ulation)?\d*|demand|people|persons|"
    r"residents|inhabitants|households|jobs|calls|count)|numpoints",
    Role.LABEL: r"class|(class|cluster|true)?labels?|target|cluster|category|group|species|variety",
    Role.COST: r"(agg|total|network|travel|drive|walk|freeflow)?"
    r"(costs?|dist|distance|length|len|time|duration|minutes|mins?|seconds|hours|km|kilometers|"
    r"kilometres|meters|metres|miles)(s|m|km|mi|min|sec|p\d+)?|impedance|"
    r"shapeleng(th)?",
    Role.ATTRIBUTE: r"oneway|lanes|(max|free)?speed(kph|kmh|mph|limit)?|kmh|capacity|(grand)?total|"
    r"(shape)?area|elevation|altitude|\w*(type|class)|kind|status|priority|dir(ection)?|layer|"
    r"level|grade|slope|hour|weekday",
}
_ID_ENDING = re.compile(r"(?i:[\W_](id|code|key))$|[a-z](Id|ID)$|^(?i:id)[\W_]+[^\W\d]")
_DATE_WORDS = frozenset(["date", "year", "timestamp", "datetime"])
_AXES = {"lat": Role.LATITUDE, "lon": Role.LONGITUDE, "x": Role.X, "y": Role.Y, "z": Role.Z}
# Words for an id or a counter that also name places and measures, as Depot, NO and rank do.
_COMMON_WORD = rf"(?!tract)({_THING})|nodes|key|code|no|nr|row|rn|rank|seq|serial|counter|index"
_NO_COST_WORDS = frozenset(["start", "end", "departure", "arrival", "created", "updated", "speed"])
_BOOKKEEPING = (
    "shape(area|leng|length)|capacity|lanes|oneway|index(left|right)|(vertex|part)index|"
    "clustersize|(state|county)fp[0-9]*"
)
_ENDS = {
    "source": "from|source|src|origin|start|tail|u|init",
    "target": "to|target|dst|dest|destination|end|head|v|term",
}
_OTHER_ENDS = {"source": "fnode|anode|nodea|inputid|infid", "target": "tnode|bnode|nodeb|nearfid"}
_OF_AN_END = "id|node|vertex|vid|osm|stop|station|zone|junction|no|name"


@lru_cache(maxsize=4096)
def named_role(name: str) -> Role | None:
    folded = fold(name)
    for role, pattern in _WHOLE.items():
        if re.fullmatch(pattern, folded):
            return role
    if _ID_ENDING.search(name):
        return Role.ID
    if axis := named_axis(name):
        return _AXES[axis]
    return Role.DATE if _DATE_WORDS.intersection(words(name)) else None


def is_common_word(name: str) -> bool:
    return bool(re.fullmatch(_COMMON_WORD, fold(name)))


def is_cost_name(name: str) -> bool:
    """Also by one of its words, as NEAR_DIST and length_x are."""
    own = [word for at, word in enumerate(words(name)) if (at, word) != (0, "min")]
    if named_role(name) in (Role.ID, Role.ATTRIBUTE) or _NO_COST_WORDS.intersection(own):
        return False
    return any(w in ("tt", "sec", "secs") or named_role(w) is Role.COST for w in [name, *own])


def is_weight_name(name: str) -> bool:
    """Also by one of its words, as n_calls is."""
    is_worded = any(named_role(word) is Role.WEIGHT for word in [name, *words(name)])
    return is_worded or fold(name) in ("n", "w")


def is_bookkeeping(name: str) -> bool:
    """Whether it names a cost, a row of another table, or an attribute that is no feature."""
    if not {"cost", "dist", "distance", "impedance", "fid", "oid"}.isdisjoint(words(name)):
        return True
    return bool(re.fullmatch(_BOOKKEEPING, fold(name)))


def is_id_name(name: str) -> bool:
    return named_role(name) in (Role.ID, Role.COUNTER)


def is_node_name(name: str) -> bool:
    return bool(re.fullmatch(f"(nearest|near|network|road|osm)?{_NODE}", fold(name)))


def is_link_id_name(name: str) -> bool:
    return bool(re.fullmatch("(link|edge|arc|segment|road|way|osm)?(id|no|nr)?|key", fold(name)))


def end_rank(name: str, end: str) -> int:
    """How plainly a name says "source" or "target" of a link: 2, 1, or 0 for not at all."""
    folded = fold(name)
    if re.fullmatch(f"({_ENDS[end]})(id|node|nodeid)?", folded):
        return 2
    wider = f"({_OF_AN_END})*({_ENDS[end]}|{_OTHER_ENDS[end]})({_OF_AN_END})*"
    return int(bool(re.fullmatch(wider, folded)))
