"""`Sender`: all that a bot can send, which is also what its events answer with."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from meadows.bot import forms
from meadows.bot.memory import Memory, MemoryCache
from meadows.bot.privacy import Privacy
from meadows.client import Answer, Call, MeadowClient, Payload, Pieces, Receipt
from meadows.client.envelopes import service_label
from meadows.protocol import FORM_LABEL, EventName, MessageType, limits
from meadows.protocol.names import GENERAL

_FORM_VERSION = "1.0.0"


class Sender:
    """Its methods do not wait, and work from any handler. Most return a Receipt."""

    BOT_NAME = "bot"
    version = "1.0.0"
    store: MemoryCache | None = None
    is_dry_run = False
    """Nothing that it sends reaches the hub. A handler can test this to hold back its other effects."""

    def __init__(self, client: MeadowClient) -> None:
        self.client = client
        self.privacy = Privacy(client)
        self.judged_forms: set[str] = set()
        """The answer labels that it has a handler for. Only such a form can promise a result."""

    @property
    def id(self) -> str:
        """`bot-NAME`: the sender of this bot's messages and the origin of its labels."""
        return self.client.claims.sub if self.client.claims else f"bot-{self.BOT_NAME}"

    def send(
        self, content: str | Pieces, group_id: str = GENERAL, quoted_message_id: str | None = None, **fields: Any
    ) -> Receipt[Payload]:
        """Without `to`, it is as private as the message that it quotes or that the calling handler is about."""
        self.privacy.narrow(group_id, quoted_message_id, fields)
        return self.client.send(content, group_id, quoted_message_id, **fields)

    def direct(self, user: str, content: str, **fields: Any) -> Receipt[Payload]:
        """Sends a message in the bot's conversation with `user-ada`, or `ada`."""
        return self.client.direct(user, content, **fields)

    def send_form(
        self,
        content: str,
        answer_label: Sequence[str],
        form_html: str | None = None,
        group_id: str = GENERAL,
        *,
        sealed: bool = False,
        **fields: Any,
    ) -> Receipt[Payload]:
        """`form_html` is sent as it is: pass users' text through `html.escape` first."""
        return self._post_form(content, _handling(answer_label, form_html, sealed), group_id, fields)

    def ask(
        self,
        content: str,
        form: type | str,
        html: str | None = None,
        *,
        values: object = None,
        hidden: Collection[str] = (),
        submit: str = "Submit",
        shared: bool = False,
        group_id: str = GENERAL,
        **fields: Any,
    ) -> Receipt[Payload]:
        """Posts a form made from a pydantic model, or your own `html` under a name. `on_form` gets the answers.

        `values` fills fields in, and those in `hidden` are not shown. The form is sealed unless `shared`.
        """
        return self._post_form(content, self._drawn(form, html, values, hidden, submit, shared), group_id, fields)

    def edit(
        self,
        message_id: str,
        content: str,
        form: type | str | None = None,
        html: str | None = None,
        *,
        values: object = None,
        hidden: Collection[str] = (),
        submit: str = "Submit",
        shared: bool = False,
    ) -> Receipt[Payload]:
        """Changes the text of a message of its own, and with `form`, as in `ask`, the form that it has."""
        handling = None if form is None else self._drawn(form, html, values, hidden, submit, shared)
        return self.client.edit(message_id, content, handling and {"meadows": {"form_handling": handling}})

    def close_form(self, message_id: str) -> Receipt[Payload]:
        return self.client.post(EventName.CLOSE_FORM, {"message_id": message_id})

    def remove_message(self, message_id: str) -> Receipt[Payload]:
        return self.client.post(EventName.REMOVE_MESSAGE, {"message_id": message_id})

    def memory_of(self, group_id: str = GENERAL, message_id: str | None = None) -> Memory:
        """A dict for a group that survives restarts. An erasure of that message can take along what is stored."""
        if self.store is None:
            raise RuntimeError("This bot has no memory. Make it with Bot(..., memory=True).")
        return Memory(self.store, group_id, message_id)

    def emit_label(
        self,
        target_msg_id: str,
        labels: Iterable[Sequence[Any]],
        applied_by: str | None = None,
        *,
        backfill: bool = False,
    ) -> Receipt[Payload]:
        """`applied_by` has no effect: the hub records the sender. A handler of history need not say `backfill`."""
        request: Payload = {"target_msg_id": target_msg_id, "labels": list(labels)}
        if backfill or self.client.is_backfill:
            request["backfill"] = True
        return self.client.post(EventName.LABEL_ASSIGNED, request)

    def supersede_labels(self, target_msg_id: str, labels: Iterable[Sequence[Any]]) -> list[Receipt[Payload]]:
        """Says for good that these labels of its own no longer stand. There is a receipt for each hundred."""
        named, most = [each[:3] for each in labels], limits.LABELS_PER_EVENT
        requests = (
            {"target_msg_id": target_msg_id, "labels": named[at : at + most]} for at in range(0, len(named), most)
        )
        return [self.client.post(EventName.SUPERSEDE_LABELS, each) for each in requests]

    def call(
        self,
        service: str,
        content: object = "",
        *,
        provider: str | None = None,
        version: str = "1.0.0",
        timeout: float = 30.0,
        group_id: str | None = None,
    ) -> Call:
        """Calls `service:NAME`, at the bot `provider` if given. For the answer, `await` this or take its `result()`."""
        group_id, to = self.privacy.place_call(group_id)
        return self.client.request(
            service_label(service),
            content,
            semver=version,
            timeout=timeout,
            group_id=group_id,
            provider=provider,
            to=to,
        )

    async def call_rpc(
        self,
        service_label: str,
        content: object,
        *,
        origin: str | None = None,
        semver: str = "1.0.0",
        timeout: float = 30.0,
        group_id: str | None = None,
        request_id: str | None = None,
        provider: str | None = None,
    ) -> Answer:
        group_id, to = self.privacy.place_call(group_id)
        return await self.client.call_rpc(
            service_label,
            content,
            origin=origin or self.BOT_NAME,
            semver=semver,
            timeout=timeout,
            group_id=group_id,
            request_id=request_id,
            provider=provider,
            to=to,
        )

    def emit_rpc_response(
        self,
        request_id: str,
        content: str,
        *,
        origin: str | None = None,
        service_label: str = "service:response",
        semver: str = "1.0.0",
        group_id: str = GENERAL,
        reply_to: str | None = None,
        error: str | None = None,
    ) -> Receipt[Payload]:
        """`reply_to` is the request's message id. With `error`, a name for it, `call_rpc` raises ServiceError."""
        about = {"request_id": request_id, "error": error} if error else {"request_id": request_id}
        labels = [(origin or self.id, service_label, semver, about)]
        return self.client.send(content, group_id, type=MessageType.RPC_RESPONSE, labels=labels, reply_to=reply_to)

    def fetch_messages(
        self, message_ids: Iterable[str], group_id: str = GENERAL, callback: Callable[..., Any] | None = None
    ) -> Receipt[list[Payload]]:
        """The receipt and the callback get a list: those messages and their label records."""
        page = self.client.fetch(EventName.FETCH_MESSAGES, message_ids=list(message_ids), group_id=group_id)
        records: Receipt[list[Payload]] = page.then(lambda _: page.value["messages"])

        async def call_back(function: Callable[..., Any]) -> None:
            found = await records
            self.client.run(function, found, about=next((each for each in found if "to" in each), None))

        if callback:
            self.client.run(call_back, callback)
        return records

    def _send_text(self, group_id: str, text: str) -> Receipt[Payload]:
        return self.send(text, group_id)

    def _drawn(
        self, form: type | str, html: str | None, values: object, hidden: Collection[str], submit: str, shared: bool
    ) -> Payload:
        drawn = None if html is not None or isinstance(form, str) else forms.draw(form, values, hidden, submit)
        answer_label = (self.id, forms.answer_name(form), _FORM_VERSION)
        handling = _handling(answer_label, drawn.html if drawn else html, not shared)
        if drawn:
            handling["given"] = drawn.given
        if answer_label[1] in self.judged_forms:
            handling["results"] = True
        return handling

    def _post_form(self, content: str, handling: Payload, group_id: str, fields: Payload) -> Receipt[Payload]:
        labels, metadata = [FORM_LABEL, handling["answer_label"]], {"meadows": {"form_handling": handling}}
        return self.send(content, group_id, labels=labels, metadata=metadata, **fields)


def _handling(answer_label: Sequence[str], html: str | None, sealed: bool) -> Payload:
    handling: Payload = {"answer_label": answer_label[:3]}
    if sealed:
        handling["sealed"] = True
    if html:
        handling["form"] = html if re.search(r"(?i)<form[\s>]", html) else f"<form>{html}</form>"
    return handling
