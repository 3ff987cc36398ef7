from contextlib import AbstractContextManager

SUPPORTED: tuple[str, ...]
VECTORIZED: bool

def instruction_set() -> int: ...
def using(name: str) -> AbstractContextManager[None]: ...
