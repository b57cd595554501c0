"""TNTP road networks: "<KEY> value" lines, then a line for each one-way link."""

import re

import numpy as np

from bwca.io._dataset import Dataset
from bwca.io._file import File
from bwca.io._records import Records, numbered_lines, whole_number
from bwca.io._wording import count

_METADATA = re.compile(r"<([^>]*)>(.*)")
_LINK = "two nodes, a capacity, a length and a free-flow time"


def looks_like_tntp(file: File) -> bool:
    return bool(re.search(r"^\s*<NUMBER OF \w+>", file.head, re.MULTILINE | re.IGNORECASE))


def parse_tntp(file: File, through_zones: bool) -> Dataset:
    from bwca.io._network import build_graph
    from bwca.io._zones import with_zones

    metadata, links = {}, []
    for line, text in numbered_lines(file):
        if entry := _METADATA.match(text):
            metadata[entry[1].strip().upper()] = (entry[2].strip(), line)
        elif not text.startswith("~"):
            links.append((line, text.partition(";")[0]))

    def declared(key: str) -> int:
        if key not in metadata:
            raise file.error(f"no <{key}> line, which a TNTP network file has")
        text, line = metadata[key]
        return whole_number(file, text, f"<{key}>", line)

    n, n_links = declared("NUMBER OF NODES"), declared("NUMBER OF LINKS")
    first_through = declared("FIRST THRU NODE") if "FIRST THRU NODE" in metadata else 1
    records = Records(file, links)
    values = records.table(5, _LINK, allow_more=True)
    if len(values) != n_links or not n_links:
        raise file.error(f"<NUMBER OF LINKS> is {n_links:,}, and the file has {len(values):,}")
    ids, ends = np.unique(records.nodes(values[:, :2], n).ravel(), return_inverse=True)
    graph = build_graph(len(ids), ends[0::2], ends[1::2], records.costs(values[:, 4]))

    notes = []
    if len(ids) < n:
        notes.append(f"Left out {count(n - len(ids), 'node number')} that no link uses.")
    zones = np.flatnonzero(ids < first_through)
    if len(zones):
        which = f"the {count(len(zones), 'zone')} numbered below {first_through}"
        if through_zones:
            notes.append(f"Paths may pass through {which}, against the file's rule.")
        else:
            notes.append(f"Paths may start or end at {which}, but not pass through them.")
    description = (
        f"a TNTP network of {count(len(ids), 'node')} and {count(n_links, 'one-way link')}; "
        "shortest paths by free-flow time"
    )
    data = graph if through_zones else with_zones(graph, zones)
    return Dataset(data, "graph", ids, description=description, notes=tuple(notes))
