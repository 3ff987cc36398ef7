"""Every system, compiler and instruction set gives the bits that gcc gives on x86-64 Linux.

After a change that is meant to alter a result, run this file as a script there.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from cnbc import CNBC, NBC
from eacc import EAC, linkage
from eacc._core.simd import cpu

DIGESTS = Path(__file__).with_name("digests.json")


def blobs(n, d, step):
    """Multiples of ``step``, from integers so that no maths library touches them; many ties."""
    random = np.random.RandomState(0)
    classes = np.arange(n) % 6
    X = random.randint(60, size=(6, d))[classes] + random.randint(12, size=(3, n, d)).sum(axis=0)
    return X * step


def pairs(n):
    rows = np.arange(0, n - 7, 23)
    return {"must_link": np.c_[rows, rows + 6], "cannot_link": np.c_[rows, rows + 7]}


def neighbours(d, **parameters):
    model = NBC(**parameters).fit(blobs(600, d, 0.1))
    return model.labels_, model.ndf_


def constrained(d, **parameters):
    return [CNBC(**parameters).fit_predict(blobs(600, d, 0.1), **pairs(600))]


def merges(method, d):
    return [linkage(blobs(300, d, 0.1), method, **pairs(300))]


def evidence(d):
    model = EAC(6, n_partitions=12, random_state=0).fit(blobs(500, d, 0.1), **pairs(500))
    return model.partitions_, model.linkage_matrix_, model.labels_


CASES = {
    "NBC tree 2": lambda: neighbours(2, index="packed"),
    "NBC tree 9": lambda: neighbours(9, index="packed"),
    "NBC brute 40": lambda: neighbours(40, index="brute"),
    "NBC auto 200": lambda: neighbours(200),
    "NBC cosine 200": lambda: neighbours(200, metric="cosine"),
    "CNBC cluster": lambda: constrained(2, defer="cluster", assign_noise=True),
    "CNBC neighborhood": lambda: constrained(5, defer="neighborhood"),
    "linkage average": lambda: merges("average", 3),
    "linkage complete": lambda: merges("complete", 7),
    "linkage single": lambda: merges("single", 20),
    "EAC boxes": lambda: evidence(2),
    "EAC slack": lambda: evidence(5),
}


def digest(case):
    arrays = (np.ascontiguousarray(array, dtype="<f8") for array in CASES[case]())
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


@pytest.mark.parametrize("case", CASES)
def test_same_bits(case, instruction_set):
    unfused = not cpu.VECTORIZED or (instruction_set == "baseline" and "avx2" in cpu.SUPPORTED)
    if case.startswith("EAC") and unfused:
        pytest.skip("k-means rounds otherwise without fused multiply-add")
    assert digest(case) == json.loads(DIGESTS.read_text())[case]


if __name__ == "__main__":
    DIGESTS.write_text(json.dumps({case: digest(case) for case in CASES}, indent=2) + "\n")
