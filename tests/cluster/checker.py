"""Judges the hubs' files against each other and against what clients were told. It shares no code with the server."""

import json
from collections import Counter


class Witness:
    def __init__(self):
        self.acknowledged = []
        """(group, seq, fields)."""
        self.denied = set()
        """Ids of messages that were refused, and had not been sent before."""
        self.hearings = []
        """For each connection, the (seq, id) of the messages that it heard in `general`."""
        self.durable = []
        """In order, ("heard", seq) and ("acknowledged", seq) of a durable subscription to all of `general`."""
        self.erased = set()
        """Texts whose erasure was acknowledged."""

    def verdict(self, directories):
        """A list of faults; empty if all is well."""
        logs = [
            {path.relative_to(each).as_posix(): path.read_bytes() for path in each.rglob("*.jsonl")}
            for each in directories
        ]
        names = sorted({name for each in logs for name in each})
        faults = [f"differs: {name}" for name in names if len({each.get(name) for each in logs}) > 1]
        for each in logs[: None if faults else 1]:
            faults += self._faults_in(each)
        return faults

    def _faults_in(self, logs):
        stored, all_ids = {}, set()
        for name, data in logs.items():
            log = name.removeprefix("archive/").partition(".")[0]
            records = [json.loads(line) for line in data.split(b"\n")[:-1]]
            for seq, record in enumerate(records, records[0]["seq"]):
                if record["seq"] != seq or stored.setdefault((log, seq), record) is not record:
                    yield f"misnumbered: {name} at {seq}"
            ids = Counter(each["id"] for each in records if "content" in each)  # A deleted group's ids are free again.
            yield from (f"stored twice: {key}" for key, count in ids.items() if count > 1)
            all_ids |= ids.keys()
            yield from (f"not erased: {text} in {name}" for text in self.erased if text.encode() in data)
        yield from (f"refused but stored: {key}" for key in self.denied & all_ids)
        for group_id, seq, fields in self.acknowledged:
            if not fields.items() <= stored.get((group_id, seq), {}).items():
                yield f"lost: {group_id} {seq} {fields}"
        order = sorted((seq, each["id"]) for (log, seq), each in stored.items() if log == "general" and "id" in each)
        places = {message: place for place, message in enumerate(order)}
        for heard in filter(None, self.hearings):
            if order[(first := places.get(heard[0], 0)) : first + len(heard)] != heard:
                yield f"another order: {len(heard)} messages from seq {heard[0][0]}"
        position, delivered = 0, set()
        for kind, seq in self.durable:
            if kind == "acknowledged":
                position = max(position, seq)
            elif seq <= position:
                yield f"delivered behind the durable position: {seq}"
            else:
                delivered.add(seq)
        first = min(delivered, default=0)
        yield from (f"skipped: {seq}" for seq, _ in order if first < seq < position and seq not in delivered)
