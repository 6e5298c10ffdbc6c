"""The counts are the hub's, so they hold across runs and devices."""

from tests.support.wire import until


async def test_counts_and_positions_are_shared_with_other_devices(local, terminal):
    phone, bob = await local.connect("user-ada"), await local.connect("user-bob")
    await phone.do("create_group", {"group_id": "ops"})
    await bob.do("create_group", {"name": "日本語"})
    first, second, _ = [await bob.do("message", {"content": text}) for text in ("one", "_@ada_", "`@ada`")]
    async with terminal("ops") as ada:
        await ada.shows("@3 # general")
        await bob.do("remove_message", {"message_id": second["id"]})
        await ada.shows(" 2 # general", without=["@2"])
        await phone.do("mark_read", {"group_id": "general", "seq": first["seq"]})
        await ada.shows(" 1 # general")

        [group_id] = local.hub.state.groups.keys() - {"general", "ops"}
        called = await bob.do("message", {"group_id": group_id, "content": "@adaさん"})
        await ada.shows("@1 # 日本語")
        await ada.enter("/join 日本語")
        await ada.shows("@adaさん", without=["@1"])
        positions = local.hub.state.read_positions.values
        await until(lambda: positions["user-ada"].get(group_id, [0])[0] > called["seq"])
        last = await bob.do("message", {"group_id": group_id, "content": "just before leaving"})
        await ada.shows("just before leaving")
    await until(lambda: positions["user-ada"][group_id].seq == last["seq"])
