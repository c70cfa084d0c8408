"""How the Python arguments about playing a clip become those of C."""

from __future__ import annotations

from ._header import constants
from ._library import Error, constant


def playback_mode(loop: bool | None) -> int:
    modes = {None: constants.PLAY_AS_FILE, True: constants.PLAY_LOOP, False: constants.PLAY_CLAMP}
    if loop not in modes:
        raise Error(f"`loop` is {loop!r}; expected True, False or None")
    return modes[loop]


def travel_parts(axes: str, turn: bool) -> int:
    if not set(axes) <= set("xyz") or not (axes or turn):
        raise Error(f'`axes` is {axes!r}; expected some of "xyz", or "" with turn=True')
    along = sum(constant("TRAVEL_", axis) for axis in set(axes))
    return along | bool(turn) * constants.TRAVEL_TURN
