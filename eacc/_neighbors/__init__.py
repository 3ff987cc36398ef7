"""Finding neighbourhoods. Three indexes propose candidates, and `balls` picks among them."""

from eacc._neighbors.search import find_balls

__all__ = ["find_balls"]
