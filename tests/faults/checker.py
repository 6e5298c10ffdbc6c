"""Judges the files against what clients were told. It shares no code with the server."""

import json
from collections import Counter


class Witness:
    def __init__(self):
        self.promised = []
        """(group, seq, fields): a record that was acknowledged or delivered."""
        self.denied = set()
        """Ids of messages that were refused and not sent again."""

    def verdict(self, directory):
        """A list of faults; empty if all is well."""
        faults, stored, keys = [], {}, Counter()
        for path in directory.glob("*.jsonl"):
            for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], 1):
                record = stored[path.stem, number] = json.loads(line)
                if record["seq"] != number:
                    faults.append(f"{path.name}:{number} has seq {record['seq']}")
                if "id" in record:
                    keys[record["id"]] += 1
                elif record["event"] == "label_assigned":
                    keys.update(
                        (record["target_msg_id"], record["applied_by"], each["label"], each["semver"])
                        for each in record["labels"]
                    )
        faults += [f"stored twice: {key}" for key, count in keys.items() if count > 1]
        faults += [f"refused but stored: {key}" for key in self.denied if key in keys]
        for group_id, seq, fields in self.promised:
            if not fields.items() <= stored.get((group_id, seq), {}).items():
                faults.append(f"lost: {group_id} {seq} {fields}")
        return faults
