"""The co-association of an ensemble, and the confidence that it gives to a clustering."""

from eacc._evidence.coassociation import Evidence, accumulate
from eacc._evidence.margins import confidence

__all__ = ["Evidence", "accumulate", "confidence"]
