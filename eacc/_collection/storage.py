"""The file: NumPy arrays in a zip archive, one of which is a JSON text. Reading it runs no code."""

import glob
import json
import os
import shutil
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import numpy as np
from scipy import sparse

from eacc._collection.rows import Rows, read_ids
from eacc._collection.state import State
from eacc._core.inputs.columns import Columns
from eacc._guided import GuidedEAC

# Raise this whenever the contents change, and keep reading the older formats.
FORMAT = 1

_KIND = "eacc.Collection"
_NUMBERS = "next_cluster", "n_learned", "surplus"
_MAPPINGS = "labels", "pairs", "names", "held", "given_names", "renamed"
_SPARSE = "data", "indices", "indptr"


def write(file: IO[bytes], estimator: GuidedEAC, state: State) -> None:
    X, parameters = state.rows.whole().X, estimator.get_params()
    if isinstance(counts := parameters["n_clusters"], range):
        parameters["n_clusters"] = [counts.start, counts.stop, counts.step]
    header = {"kind": _KIND, "format": FORMAT, "estimator": parameters, "ids": state.rows.ids}
    header |= {"columns": state.rows.columns.state()}
    header |= {name: getattr(state, name) for name in _NUMBERS}
    header |= {name: list(getattr(state, name).items()) for name in _MAPPINGS}
    text = json.dumps(header, default=np.generic.item).encode()
    arrays = {name: getattr(X, name) for name in _SPARSE} if sparse.issparse(X) else {"X": X}
    arrays |= {"clusters": state.clusters, "confidence": state.confidence}
    np.savez(file, header=np.frombuffer(text, np.uint8), **arrays)


def save(path: str | os.PathLike[str], estimator: GuidedEAC, state: State) -> None:
    """Write beside the file, and rename. Drafts that killed processes left may hold erased rows."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{uuid4().hex}.draft")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            write(file, estimator, state)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    for stale in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 32}.draft"):
        stale.unlink(missing_ok=True)


def read(file: IO[bytes], name: str) -> tuple[GuidedEAC, State]:
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["kind"] != _KIND:
                raise ValueError("it holds something else")
            if header["format"] <= FORMAT:
                return _estimator(header["estimator"]), _state(header, arrays)
    except MemoryError:
        raise
    except Exception as error:  # zip, JSON and NumPy each have several of their own
        raise ValueError(
            f"{name} is not a saved Collection, or it is truncated or damaged ({error})."
        ) from error
    raise ValueError(
        f"{name} was saved in format {header['format']}, which is newer than this release reads "
        f"({FORMAT}). Upgrade eacc-cnbc."
    )


def _estimator(parameters: dict[str, Any]) -> GuidedEAC:
    if isinstance(parameters["n_clusters"], list):
        parameters["n_clusters"] = range(*parameters["n_clusters"])
    return GuidedEAC(**parameters)


def _state(header: dict[str, Any], arrays: Any) -> State:
    ids, columns = read_ids(header["ids"], unique=True), Columns.from_state(header["columns"])
    if "X" in arrays:
        X = arrays["X"]
    else:
        X = sparse.csr_array(tuple(arrays[name] for name in _SPARSE), (len(ids), columns.count))
        X.check_format()
    clusters, confidence = arrays["clusters"].astype(np.intp), arrays["confidence"]
    if X.shape[1:] != (columns.count,) or {clusters.shape, confidence.shape} != {(len(ids),)}:
        raise ValueError("its arrays differ in size")
    parts = {name: header[name] for name in _NUMBERS}
    for name in _MAPPINGS:
        parts[name] = {tuple(k) if isinstance(k, list) else k: value for k, value in header[name]}
    return State(Rows.of(X, columns, ids), clusters, confidence, **parts)
