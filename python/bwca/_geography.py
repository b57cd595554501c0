"""Which column is the latitude and which the longitude, by their names."""

import re
from collections.abc import Iterable

# The plainest words come first, because a join in pandas makes names such as lon_y.
_WORDS = (
    (r"lat|[a-z]*latitud[a-z]*", r"lon|long|lng|[a-z]*longitud[a-z]*"),
    (r"y|ycoord[a-z]*", r"x|xcoord[a-z]*"),
)


def latitude_and_longitude(names: Iterable[object]) -> tuple[int, int] | None:
    """Their positions, if just one column is named as each. x is a longitude, and y a latitude."""
    spaced = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower() for name in names]
    plain = [name.replace(" ", "") for name in spaced]
    words = [re.findall(r"[a-z]+", " ".join(forms)) for forms in zip(spaced, plain, strict=True)]
    for patterns in _WORDS:
        north, east = (
            [at for at, own in enumerate(words) if any(re.fullmatch(pattern, w) for w in own)]
            for pattern in patterns
        )
        if len(north) == len(east) == 1 and north != east:
            return north[0], east[0]
    # Names that run their words together, such as INTPTLAT and INTPTLON.
    twins = [
        (at, plain.index(twin))
        for at, name in enumerate(plain)
        for word in ("lon", "long", "lng")
        if "lat" in name and (twin := name.replace("lat", word)) in plain
    ]
    return twins[0] if len(twins) == 1 else None
