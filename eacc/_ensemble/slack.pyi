from typing import final

from eacc._ensemble.lloyd import Lloyd

@final
class SlackLloyd(Lloyd): ...
