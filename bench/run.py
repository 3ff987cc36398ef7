"""Run a benchmark: ``python bench/run.py NAME [--data FOLDER] [--only PART ...] [--quick]``."""

import argparse
import importlib
import os
from pathlib import Path

NAMES = """speed paper nbc embeddings accuracy trust noise published ablation auto collection
constraints bounds faults scale""".split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--data", type=Path, help="folder of labelled .csv.gz and .npz files")
    parser.add_argument("--only", nargs="+", metavar="PART", help="run just these parts")
    parser.add_argument("--quick", action="store_true", help="small sizes and few repeats")
    options = parser.parse_args()
    if options.data and not options.data.is_dir():
        parser.error(f"--data: {options.data} is not a folder")

    # Peers get one thread and their best BLAS kernel. This must precede the import of NumPy.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ.setdefault("NUMBA_NUM_THREADS", "1")
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)

    parts = importlib.import_module(options.name).PARTS
    if unknown := set(options.only or []) - set(parts):
        parser.error(f"--only: {options.name} has {', '.join(parts)}, not {', '.join(unknown)}")
    print(importlib.import_module("measure").environment())
    for name in options.only or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
