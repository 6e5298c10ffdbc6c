"""The append-only log: record types, their encoding, the files and the commit loop."""
