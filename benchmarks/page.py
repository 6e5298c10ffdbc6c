"""How fast the web app opens a huge group, and how it bears a flood of messages.

Run `python -m benchmarks.page` in the checkout. It needs Chromium, as the page's tests do.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.async_api import Browser, Page, async_playwright

from benchmarks.inputs.logs import GROUP, Logs, message_numbers, record_id
from benchmarks.inputs.texts import numbered_text
from meadows.web.bundling import ensure_bundle
from tests.support.hubs import HubProcess
from tests.support.wire import Wire, token_for
from tests.web.browsers import NO_CHROMIUM, find_chromium, launch

# A timer set in an animation frame runs once that frame has been painted.
_HELPERS = """
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
window.shown = async (id) => {
    while (!document.querySelector(`[data-id="${id}"]`)) await new Promise(requestAnimationFrame);
    await painted();
    return performance.now();
};
"""

_SWITCH = """async ([group, id]) => {
    const start = performance.now();
    location.hash = `group=${group}`;
    return (await shown(id)) - start;
}"""

_WATCH = """() => {
    window.seen = { frames: [], keys: [], lags: [], ids: new Set(), rows: 0 };
    let last = performance.now();
    requestAnimationFrame(function frame() {
        const now = performance.now();
        seen.frames.push(now - last);
        last = now;
        requestAnimationFrame(frame);
    });
    addEventListener("keydown", (key) => painted().then(() => seen.keys.push(performance.now() - key.timeStamp)));
    const log = document.querySelector("[role=log]");
    new MutationObserver((changes) => {
        const rows = changes.flatMap((change) => [...change.addedNodes]).filter((node) => node.dataset?.id);
        const sent = rows.map((row) => (seen.ids.add(row.dataset.id), parseInt(row.dataset.id)));
        painted().then(() => seen.lags.push(...sent.map((time) => Date.now() - time)));
        seen.rows = Math.max(seen.rows, log.childElementCount);
    }).observe(log, { childList: true });
}"""


def report(name: str, milliseconds: list[float]) -> None:
    ranked = sorted(milliseconds)
    p99 = f"p99 {ranked[len(ranked) * 99 // 100]:5.0f}" if len(ranked) >= 100 else ""
    print(f"{name:44} median {statistics.median(ranked):5.0f}  {p99:9}  worst {ranked[-1]:5.0f} ms  n={len(ranked)}")


async def open_cold(browser: Browser, hub: HubProcess, newest_id: str) -> tuple[Page, float]:
    """In a new profile with nothing cached, from the start of navigation until the newest message is painted."""
    page = await browser.new_page(viewport={"width": 1360, "height": 860})
    await page.add_init_script(_HELPERS)
    await page.goto(f"{hub.url}/#group={GROUP}&token={token_for('user-reader')}", wait_until="commit")
    return page, await page.evaluate("(id) => shown(id)", newest_id)


async def measure_opening(browser: Browser, hub: HubProcess, newest_id: str, runs: int) -> None:
    cold, switching = [], []
    for _ in range(runs):
        page, milliseconds = await open_cold(browser, hub, newest_id)
        cold.append(milliseconds)
        await page.get_by_role("link", name="general").click()
        await page.get_by_text("Welcome to general").wait_for()
        switching.append(await page.evaluate(_SWITCH, [GROUP, newest_id]))
        await page.close()
    report("Open the page at the group, nothing cached", cold)
    report("Switch to the group", switching)


async def flood(senders: list[Wire], labeller: Wire, rate: int, seconds: float) -> list[str]:
    """Markdown in every fourth message, and a label on every third."""

    async def post(number: int) -> str:
        text = numbered_text(number) + (" **bold**, `code` and https://example.org/a" if number % 4 == 0 else "")
        ack = await senders[number % len(senders)].do("message", {"group_id": GROUP, "content": text})
        if number % 3 == 0:
            labels = [["bot-labeller", "sentiment", "1.0.0", {"tone": "neutral"}]]
            await labeller.do("label_assigned", {"target_msg_id": ack["id"], "labels": labels})
        return str(ack["id"])

    start, posts = time.perf_counter(), []
    for number in range(int(rate * seconds)):
        await asyncio.sleep(start + number / rate - time.perf_counter())
        posts.append(asyncio.create_task(post(number)))
    return await asyncio.gather(*posts)


async def admit(hub: HubProcess, identities: list[str]) -> None:
    reader = await hub.connect("user-reader")
    for identity in identities:
        await reader.do("add_member", {"group_id": GROUP, "user_id": identity})
    await reader.close()


async def measure_flood(browser: Browser, hub: HubProcess, newest_id: str, options: argparse.Namespace) -> None:
    rate, seconds = options.rate, options.seconds
    names = [f"user-sender-{number}" for number in range(5)]
    senders = [await hub.connect(name) for name in names]
    labeller = await hub.connect("bot-labeller")
    if options.private:
        await admit(hub, [*names, "bot-labeller"])
    page, _ = await open_cold(browser, hub, newest_id)
    await page.evaluate(_WATCH)
    flooding = asyncio.create_task(flood(senders, labeller, rate, seconds))
    while not flooding.done():
        await page.keyboard.type("typing ", delay=80)
    ids = flooding.result()
    await page.evaluate("(id) => shown(id)", ids[-1])
    seen = await page.evaluate("({ ...seen, ids: [...seen.ids] })")
    print(f"\n{rate} messages/s for {seconds:g} s, while typing")
    report("From a key press to its paint", seen["keys"])
    report("From one frame to the next", seen["frames"])
    report("From the hub's stamp to a message's paint", seen["lags"])
    print(f"{len(set(ids) & set(seen['ids'])):,} of {len(ids):,} messages drawn; at most {seen['rows']} rows at once")


async def measure(options: argparse.Namespace, folder: Path) -> None:
    hub = HubProcess(folder / "messages")
    hub.directory.mkdir()
    if options.private:
        Logs(folder).install_private(options.records, hub.directory, "reader")
    else:
        Logs(folder).install(options.records, hub.directory, published=False)
    newest_id = record_id(message_numbers(options.records)[-1])
    try:
        await hub.start()
        reader = await hub.connect("user-reader")
        await reader.do("join_group", {"group_id": GROUP})
        await reader.close()
        async with async_playwright() as playwright:
            browser = await launch(playwright)
            kind = "A private" if options.private else "An open"
            print(f"{kind} group of {options.records:,} records, in Chromium {browser.version}")
            await measure_opening(browser, hub, newest_id, options.runs)
            await measure_flood(browser, hub, newest_id, options)
    finally:
        await hub.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--records", type=int, default=1_000_000, help="in the group's log")
    parser.add_argument("--private", action="store_true", help="make it a private group")
    parser.add_argument("--runs", type=int, default=5, help="times that the group is opened")
    parser.add_argument("--rate", type=int, default=200, help="messages a second")
    parser.add_argument("--seconds", type=float, default=15, help="length of the flood")
    options = parser.parse_args()
    if not find_chromium():
        sys.exit(NO_CHROMIUM)
    ensure_bundle()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(options, Path(folder)))


if __name__ == "__main__":
    main()
