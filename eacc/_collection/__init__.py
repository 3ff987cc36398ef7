"""Rows under the user's own ids, kept clustered as they come and go."""

from eacc._collection.collection import Collection

__all__ = ["Collection"]
