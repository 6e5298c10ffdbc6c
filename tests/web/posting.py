"""What other people and bots send, over a connection of their own."""

ANSWER_LABEL = ["bot-forms", "answer", "1.0.0"]


async def post(wire, content, **fields):
    return (await wire.do("message", {"content": content, **fields}))["id"]


async def post_many(wire, contents, **fields):
    acks = [await wire.send("message", {"content": content, **fields}) for content in contents]
    return [(await ack)["id"] for ack in acks]


def form_metadata(html, **handling):
    return {
        "meadows": {"form_handling": {"answer_label": ANSWER_LABEL, **({"form": html} if html else {}), **handling}}
    }


async def post_form(wire, content, html=None, to=None, group_id="general", **handling):
    labels = [["meadows", "interactive-form", "1.0.0"], ANSWER_LABEL]
    return await post(wire, content, to=to, group_id=group_id, labels=labels, metadata=form_metadata(html, **handling))


async def label(wire, message_id, origin, name, metadata=None):
    await wire.do("label_assigned", {"target_msg_id": message_id, "labels": [[origin, name, "1.0.0", metadata]]})


def numbered(first, last):
    return [f"number {each}" for each in range(first, last + 1)]


def rpc(kind, content, name, request_id, error=None, **fields):
    labels = [["bot-math", name, "1.0.0", {"request_id": request_id, "error": error}]]
    return {"type": f"rpc_{kind}", "content": content, "labels": labels, **fields}
