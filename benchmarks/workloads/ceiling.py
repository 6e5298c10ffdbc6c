"""The load of `messages` as appends to Valkey's streams: what the disk allows if nothing is checked or delivered."""

from benchmarks.inputs.texts import TEXTS, numbered_json
from benchmarks.load.checks import require
from benchmarks.load.flow import Flow
from benchmarks.load.talk import Talk, first_number
from benchmarks.trial import Figures, Trial
from interop.rig.valkey import ValkeyLink, command


async def appends(trial: Trial, talk: Talk) -> Figures:
    server, text = await trial.start(), numbered_json(TEXTS)
    streams = [b"%b-%d" % (talk.name.encode(), number) for number in range(talk.groups)]

    async def speaker(number: int) -> Flow:
        link, first = await server.open(ValkeyLink), first_number(number)
        fields = (b"type", b"user", b"user_id", b"user-%b%d" % (talk.name.encode(), number), b"content", b"")
        head = command(b"XADD", streams[number % talk.groups], b"*", *fields).removesuffix(b"$0\r\n\r\n")

        def make(sent: int) -> tuple[bytes, object]:
            content = text(first + sent)
            return b"%b$%d\r\n%b\r\n" % (head, len(content), content), None

        flow = Flow(link.send, make, talk.in_flight)
        # A reply is a length and then an id, and only the id has a dash.
        link.on_packets = lambda lines: flow.finish(b"".join(lines).count(b"-"))
        return flow

    flows = [await speaker(number) for number in range(talk.speakers)]
    figures, reader = await trial.drive(flows), await server.open(ValkeyLink)
    reader.send([command(b"XLEN", stream) for stream in streams])
    await trial.until(lambda: len(reader.inbox) == len(streams))
    require(reader.inbox, [b":%d" % sum(flow.sent for flow in flows[at :: talk.groups]) for at in range(talk.groups)])
    return figures
