import asyncio
import json

from tests.support.wire import PATIENCE_SECONDS, until


async def first_push(site, url, topic):
    """Polled, since a subscription that opens while ntfy is taking a message can miss it."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            async with site.http.get(f"{url}/{topic}/json?poll=1", raise_for_status=True) as response:
                if line := await response.content.readline():
                    return json.loads(line)
            await asyncio.sleep(0.02)


async def test_a_mention_arrives_with_a_link_to_the_message(site, ntfy, away):
    url, _ = ntfy
    await site.start(ntfy_servers=[url], public_url="https://chat.example/hub/")
    await away("ada")
    sent = await (await site.connect("user-Zoë")).do("message", {"content": "@ada café?\r\nX-Email: no \x1b[2J"})
    push = await first_push(site, url, "ada")
    assert push["title"] == "Zoë mentioned you in general"
    assert push["message"] == "@ada café? X-Email: no \\x1b[2J"
    assert push["click"] == f"https://chat.example/hub/#group=general&message={sent['id']}"


async def test_the_longest_message_stays_a_message(site, ntfy, away):
    url, _ = ntfy
    await site.start(ntfy_servers=[url])
    await away("bob")
    await site.post("general", {"content": "@bob " + "🥳" * 20_000})
    push = await first_push(site, url, "bob")
    assert push["message"].endswith("🥳…") and "attachment" not in push


async def test_a_protected_topic_needs_the_users_own_token(site, ntfy, away, caplog):
    url, token = ntfy
    await site.start(ntfy_servers=[url])
    await away("eve", topic="locked")
    await away("owner", topic="locked", auth_token=token)
    bob = await site.connect("user-bob")
    await bob.do("message", {"content": "@eve refused"})
    await until(lambda: "HTTP 403" in caplog.text)
    await bob.do("message", {"content": "@owner accepted"})
    assert (await first_push(site, url, "locked"))["message"] == "@owner accepted"

    await bob.do("get_ntfy_prefs")
    async with site.http.get(f"{site.url}/metrics") as response:
        metrics = await response.text()
    assert 'meadows_pushes_total{outcome="failed"} 1.0' in metrics
    ours = [record.getMessage() for record in caplog.records]
    seen_by_others = str([bob.welcome, await bob.take(), site.records(), metrics, ours])
    assert token not in seen_by_others and "locked" not in seen_by_others
