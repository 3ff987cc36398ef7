"""Finding neighbourhoods. Three indexes propose candidates, and `balls` picks among them."""

from cnbc._index.search import find_balls

__all__ = ["find_balls"]
