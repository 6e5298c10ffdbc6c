"""What can happen to an index."""

import shutil

HARMS = ["deleted", "stale", "another hub's", "garbage", "cut short", "a page of zeros", "a byte changed"]


def harm(folder, kind, rng, stale=None, foreign=None):
    if kind in ("deleted", "stale", "another hub's"):
        shutil.rmtree(folder, ignore_errors=True)
        if source := {"stale": stale, "another hub's": foreign}.get(kind):
            shutil.copytree(source, folder)
        return
    for path in sorted(folder.glob("*")):
        if not (data := bytearray(path.read_bytes())):
            continue
        if kind == "garbage":
            data = rng.randbytes(len(data))
        elif kind == "cut short":
            data = data[: rng.randrange(len(data))]
        elif kind == "a page of zeros":
            start = rng.randrange(0, len(data), 4_096)
            data[start : start + 4_096] = bytes(4_096)
        else:  # Much of a small index is empty, and a change there would prove nothing.
            data[rng.choice([at for at, byte in enumerate(data) if byte] or [0])] ^= rng.randrange(1, 256)
        with path.open("r+b") as file:
            file.write(data)
            file.truncate()
