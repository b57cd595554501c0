"""What the name of a column says about its role."""

import re
from enum import Enum, auto
from functools import lru_cache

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
    r"row(id|no|nr|num|number|names?)?|rn|seq|pathseq|counter|serial|(destination)?rank",
    Role.ID: rf"(u|uu|gu|geo|osm|geoname|global|input|target|{_THING})?id|geoid\d+|{_NODE}|"
    rf"({_THING})(no|nr|num|number|code|name)?|key|code|no|nr|name|zip|zipcode|postcode|fips",
    Role.DATE: r"year|yr|month|day|week|quarter|date|datetime|timestamp|created|updated|"
    r"jahr|datum|fecha|année",
    Role.WEIGHT: r"weights?|(total|tot)?pop(ulation)?\d*|demand|people|persons|residents|"
    r"inhabitants|households|jobs|calls|count",
    Role.LABEL: r"class|labels?|target|cluster|category",
    Role.COST: r"(agg|total|network|travel|drive|walk|freeflow)?"
    r"(costs?|dist|distance|length|len|time|duration|minutes|mins?|seconds|hours|km|kilometers|"
    r"kilometres|meters|metres|miles)(s|m|km|mi|min|sec|p\d+)?|impedance|"
    r"shapeleng(th)?",
    Role.ATTRIBUTE: r"oneway|lanes|(max|free)?speed(kph|kmh|mph|limit)?|kmh|capacity|total|"
    r"(shape)?area|elevation|altitude",
}
_ID_ENDING = re.compile(r"(?i:[\W_](id|code|key))$|[a-z](Id|ID)$|^(?i:id)[\W_]+[^\W\d]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_DATE_WORDS = frozenset(["date", "year", "timestamp", "datetime"])
# A longitude is not taken from "Long Beach" unless a latitude stands beside it; see `axes`.
_AXIS_WORDS = {
    Role.LATITUDE: r"lat|\w*latitude?|lat(dd|deg)|intptlat|breite(ngrad)?",
    Role.LONGITUDE: r"lon|lng|long|\w*longitude?|long?(dd|deg)|intptlon|längengrad",
    Role.X: r"x|(point|coord)x|xcoord(inate)?|east(ing)?",
    Role.Y: r"y|(point|coord)y|ycoord(inate)?|north(ing)?",
    Role.Z: r"z|(point|coord)z|zcoord(inate)?",
}
_AXES_OF_R = {"coordsx1": Role.X, "coordsx2": Role.Y}
_ENDS = {
    "source": "from|source|src|origin|start|tail|u|init",
    "target": "to|target|dst|dest|destination|end|head|v|term",
}
_OTHER_ENDS = {"source": "fnode|anode|nodea|inputid", "target": "tnode|bnode|nodeb"}
_OF_AN_END = "id|node|vertex|vid|osm|stop|station|zone|junction|no|name"


@lru_cache(maxsize=4096)
def named_role(name: str) -> Role | None:
    folded = fold(name)
    for role, pattern in _WHOLE.items():
        if re.fullmatch(pattern, folded):
            return role
    if _ID_ENDING.search(name):
        return Role.ID
    words = [word.casefold() for word in _WORD.findall(name)]
    for role, pattern in _AXIS_WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            # Features x1, x2, ... are not axes, and "North Side" is a place.
            is_plain = not re.fullmatch(r"[xyz]\d+", folded)
            if is_plain and (len(words) == 1 or {"east", "north"}.isdisjoint(words)):
                return role
    return Role.DATE if _DATE_WORDS.intersection(words) else _AXES_OF_R.get(folded)


def without_axis(name: str) -> list[str]:
    """The other words of a name such as stop_lat."""
    words = [word.casefold() for word in _WORD.findall(name)]
    return [w for w in words if not any(re.fullmatch(axis, w) for axis in _AXIS_WORDS.values())]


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
