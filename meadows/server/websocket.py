"""Putting WebSocket headers (RFC 6455, section 5.2) on a batch of frames."""

import struct

_FINAL_TEXT = 0x81
_REMEMBERED_SIZES = 4_096


class _Headers(dict[int, bytes]):
    def __missing__(self, size: int) -> bytes:
        if size < 126:
            header = bytes((_FINAL_TEXT, size))
        elif size < 65_536:
            header = struct.pack("!BBH", _FINAL_TEXT, 126, size)
        else:
            header = struct.pack("!BBQ", _FINAL_TEXT, 127, size)
        if size < _REMEMBERED_SIZES:
            self[size] = header
        return header


class Framer:
    """A room's members are written to one after the other, nearly all with the same batch, so the last is kept."""

    def __init__(self) -> None:
        self._header_for = _Headers().__getitem__
        self._last_batch: list[bytes] = []
        self._last_data = b""

    def wrap(self, batch: list[bytes]) -> bytes:
        if batch == self._last_batch:
            return self._last_data
        if len(batch) == 1:
            parts = [self._header_for(len(batch[0])), batch[0]]
        else:
            parts = batch * 2
            parts[::2] = map(self._header_for, map(len, batch))
            parts[1::2] = batch
        self._last_batch, self._last_data = batch, b"".join(parts)
        return self._last_data
