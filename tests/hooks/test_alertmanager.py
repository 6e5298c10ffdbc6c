"""A real Alertmanager on loopback fires and resolves an alert, through its webhook and its Slack receiver."""

import asyncio
import os
import shutil
import socket
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

import aiohttp
import pytest
import yaml

from tests.support.wire import PATIENCE_SECONDS

PROGRAM = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
ALERT = {
    "labels": {"alertname": "DiskFull", "instance": "db_1", "severity": "page"},
    "annotations": {"summary": "Only 2% of /var is free", "runbook_url": "https://wiki.example/disk"},
    "generatorURL": "http://metrics.example/graph",
    "startsAt": "2020-01-01T00:00:00Z",
}


@asynccontextmanager
async def alertmanager(site, folder, webhook_url, slack_url):
    """Gives its URL."""
    slack = {"api_url": slack_url, "channel": "#ops", "text": "*{{ .CommonAnnotations.summary }}* <!channel>"}
    receiver = {
        "name": "hub",
        "webhook_configs": [{"url": webhook_url}],
        "slack_configs": [{**slack, "send_resolved": True}],
    }
    route = {"receiver": "hub", "group_by": ["alertname"], "group_wait": "0s", "group_interval": "1s"}
    (folder / "config.yml").write_text(yaml.safe_dump({"route": route, "receivers": [receiver]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    process = await asyncio.create_subprocess_exec(
        *(PROGRAM, f"--config.file={folder / 'config.yml'}", f"--storage.path={folder}", "--cluster.listen-address="),
        *(f"--web.listen-address={address}", f"--web.external-url=http://{address}"),
    )
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while process.returncode is None:
                with suppress(aiohttp.ClientError):
                    async with site.http.get(f"http://{address}/-/ready", raise_for_status=True):
                        break
                await asyncio.sleep(0.02)
        yield f"http://{address}"
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@pytest.mark.skipif(not (PROGRAM or os.environ.get("CI")), reason="Alertmanager is not installed")
async def test_an_alert_fires_and_resolves(local, tmp_path):
    maker = await local.connect("user-maker", "bot-invite")
    made = [await maker.do("create_hook", {"group_id": "general", "name": name}) for name in ("alerts", "slack")]

    async def heard(url, alert):
        async with local.http.post(f"{url}/api/v2/alerts", json=[alert], raise_for_status=True):
            messages = [await maker.next("message") for _ in made]
        return {each["labels"][0][3]["format"]: each["content"] for each in messages}

    async with alertmanager(local, tmp_path, *(local.url + each["path"] for each in made)) as url:
        fired = await heard(url, ALERT)
        resolved = await heard(url, {**ALERT, "endsAt": datetime.now(UTC).isoformat()})
        async with local.http.get(f"{url}/metrics") as response:
            failures = [each for each in (await response.text()).splitlines() if "requests_failed_total{" in each]

    details = (
        "\nOnly 2% of /var is free\n`instance=db_1` `severity=page`\n"
        "[Source](http://metrics.example/graph) · [Runbook](https://wiki.example/disk)"
    )
    assert fired["alertmanager"] == "🔥 **Firing: DiskFull**" + details
    assert resolved["alertmanager"] == "✅ **Resolved: DiskFull**" + details
    rest = f" DiskFull (db_1 page)]({url}/#/alerts?receiver=hub)**\n**Only 2% of /var is free** @channel"
    assert fired["slack"] == r"🔴 **[\[FIRING:1\]" + rest
    assert resolved["slack"] == r"🟢 **[\[RESOLVED\]" + rest
    assert failures and all(each.endswith(" 0") for each in failures)
