"""Reading events, and holding them against what was sent."""

from collections import deque
from collections.abc import Callable
from typing import TypeVar, cast

import msgspec

from interop.rig.link import EVENT, REFUSALS, Link, event_prefix, refusal

Payload = TypeVar("Payload")


class Fault(Exception):
    """The server lost, repeated, reordered or changed something."""


def require(arrived: object, due: object) -> None:
    if arrived != due:
        raise Fault(f"{arrived!r:.200} arrived where {due!r:.200} was due.")


class Due(deque[object]):
    """What should arrive, in order."""

    def check(self, arrived: object) -> None:
        if not self:
            raise Fault(f"{arrived!r:.200} arrived when nothing was due.")
        if arrived != (due := self.popleft()):
            require(arrived, due)

    def check_json(self, arrived: msgspec.Raw) -> None:
        """For a due value that is JSON. It is decoded only if a server has escaped it differently."""
        if self and bytes(arrived) == self[0]:
            self.popleft()
        elif self:
            require(msgspec.json.decode(arrived), msgspec.json.decode(cast(bytes, self.popleft())))
        else:
            self.check(bytes(arrived))


class Envelope(msgspec.Struct, gc=False):
    id: str
    content: str


class RawEnvelope(msgspec.Struct, gc=False):
    user_id: str
    group_id: str
    content: msgspec.Raw


class Assignment(msgspec.Struct, gc=False):
    target_msg_id: str


def packets_of(prefixes: tuple[bytes, ...], packets: list[bytes]) -> list[bytes]:
    wanted = [packet for packet in packets if packet.startswith(prefixes)]
    if len(wanted) < len(packets):
        for packet in packets:
            if packet.startswith(REFUSALS):
                raise refusal(packet)
    return wanted


def decoder_of(shape: type[Payload]) -> Callable[[list[bytes]], list[Payload]]:
    """Decodes the payloads of many packets in one call."""
    decode = msgspec.json.Decoder(list[tuple[str, shape]]).decode  # type: ignore[valid-type]
    start = len(EVENT)
    return lambda packets: [pair[1] for pair in decode(b"[%b]" % b",".join([packet[start:] for packet in packets]))]


def listen(link: Link, shape: type[Payload], handler: Callable[[list[Payload]], None], *events: str) -> None:
    """From now on these events go to `handler`, a refusal fails the link, and the rest is dropped."""
    prefixes, decode = tuple(map(event_prefix, events)), decoder_of(shape)

    def on_packets(packets: list[bytes]) -> None:
        if wanted := packets_of(prefixes, packets):
            handler(decode(wanted))

    link.on_packets = on_packets


def heed_only_refusals(link: Link) -> None:
    listen(link, object, lambda _: None)
