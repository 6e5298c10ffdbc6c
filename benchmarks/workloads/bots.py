"""Work that passes through bots: cascades, calls and commands. The generator plays the bots."""

from typing import Any

import msgspec

from benchmarks.inputs.logs import GROUP
from benchmarks.inputs.rules import equals
from benchmarks.inputs.texts import numbered_text
from benchmarks.load.checks import Assignment, Due, Envelope, heed_only_refusals, listen
from benchmarks.load.talk import create_groups, poster
from benchmarks.trial import Figures, Trial
from interop.rig.link import event_packet
from interop.rig.servers import Server, chat_message

_IN_FLIGHT = 32


class _RequestId(msgspec.Struct, gc=False):
    request_id: str


class _Call(Envelope, gc=False):
    labels: tuple[tuple[str, str, str, _RequestId]]


class _Command(msgspec.Struct, gc=False):
    command: str
    raw_args: list[str]
    thread_context: list[msgspec.Raw]


async def cascades(trial: Trial) -> Figures:
    server = await trial.start()
    if not trial.records:
        await create_groups(server, GROUP)
    labeller, listener = await server.connect("bot-mood"), await server.connect("bot-listener")
    await labeller.subscribe("messages", equals("label", f"room:{GROUP}"), "message_only")
    await listener.subscribe("moods", equals("label", "mood"), "label_only")

    def make(number: int) -> tuple[bytes, object]:
        content = numbered_text(number)
        return event_packet("message", chat_message("user-poster", GROUP, content)), content

    flow, labelled = await poster(server, make, _IN_FLIGHT), Due()

    def label(heard: list[Envelope]) -> None:
        outgoing = []
        for message in heard:
            flow.due.check(message.content)
            labelled.append(message.id)
            mood = ["bot-mood", "mood", "1.0.0", {"size": len(message.content)}]
            outgoing.append(event_packet("label_assigned", {"target_msg_id": message.id, "labels": [mood]}))
        labeller.send(outgoing)

    def finish(assignments: list[Assignment]) -> None:
        for assignment in assignments:
            labelled.check(assignment.target_msg_id)
        flow.finish(len(assignments))

    listen(labeller, Envelope, label, "message")
    listen(listener, Assignment, finish, "label_assigned")
    return await trial.drive([flow])


def _rpc(identity: str, kind: str, label: str, request_id: str, content: str) -> bytes:
    envelope: dict[str, Any] = chat_message(identity, "general", content)
    envelope.update(type=kind, labels=[["bot-shout", label, "1.0.0", {"request_id": request_id}]])
    return event_packet("message", envelope)


async def offer_service(server: Server) -> None:
    """`service:shout` answers with the request in capitals."""
    service = await server.connect("bot-shout")
    await service.subscribe("requests", equals("label", "service:shout"), "message_only")
    identity, voice = "bot-shout", service
    if server.name == "published":  # it lets a bot send only 30 answers a minute
        identity, voice = "user-shout", await server.connect("user-shout")
        heed_only_refusals(voice)

    def answer(call: _Call) -> bytes:
        request_id = call.labels[0][3].request_id
        return _rpc(identity, "rpc_response", "service:shout-response", request_id, call.content.upper())

    listen(service, _Call, lambda calls: voice.send([answer(call) for call in calls]), "message")


async def rpc(trial: Trial) -> Figures:
    server = await trial.start()
    await offer_service(server)

    def make(number: int) -> tuple[bytes, object]:
        content, request_id = numbered_text(number), f"call-{number}"
        return _rpc("user-poster", "rpc_request", "service:shout", request_id, content), (request_id, content.upper())

    flow = await poster(server, make, _IN_FLIGHT)
    ear = server.links[-1]
    if server.name == "published":  # it gives responses only to subscribers, and lets only bots subscribe
        ear = await server.connect("bot-ear")
        await ear.subscribe("responses", equals("label", "service:shout-response"), "message_only")

    def finish(responses: list[_Call]) -> None:
        flow.check_and_finish([(response.labels[0][3].request_id, response.content) for response in responses])

    listen(ear, _Call, finish, "message")
    return await trial.drive([flow])


async def commands(trial: Trial) -> Figures:
    server = await trial.start()
    bot = await server.connect("bot-notes")
    offered = [{"name": "add", "description": "Keep a note"}]
    await bot.ask("register_bot", {"description": "Notes", "commands": offered, "context_limit": 30}, "bot_registered")

    def make(number: int) -> tuple[bytes, object]:
        note = numbered_text(number).replace("\n", " ")
        return event_packet("message", chat_message("user-poster", GROUP, f"@notes add {note}")), ("add", [note], True)

    def finish(heard: list[_Command]) -> None:
        flow.check_and_finish([(each.command, each.raw_args, bool(each.thread_context)) for each in heard])

    flow = await poster(server, make, _IN_FLIGHT)
    listen(bot, _Command, finish, "bot_command")
    return await trial.drive([flow])
