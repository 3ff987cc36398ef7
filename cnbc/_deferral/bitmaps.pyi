WIDE: int
