from typing import final

from eacc._ensemble.kmeans.lloyd import Lloyd

@final
class SlackLloyd(Lloyd): ...
