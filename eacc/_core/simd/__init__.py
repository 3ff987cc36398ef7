"""Vector types, and the choice of instruction set at run time."""
