from eacc._core.types import Indices

def shortest_chain(
    classes: Indices,
    sources: Indices,
    must_starts: Indices,
    must: Indices,
    cannot_starts: Indices,
    cannot: Indices,
    class_starts: Indices,
    members: Indices,
) -> list[int]: ...
