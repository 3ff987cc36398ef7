"""What both packages stand on. Nothing here imports the rest of ``eacc``."""

from importlib.util import find_spec

if find_spec("eacc._core.simd.cpu") is None:
    raise ImportError(
        f"The compiled kernels of eacc-cnbc are missing from {__path__[0]}. Python was probably "
        "started in a source checkout, which hides the installed package. Start it in another "
        "folder, or build in place with `pip install -e .`."
    )
