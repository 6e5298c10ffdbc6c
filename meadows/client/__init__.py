"""A connection to a hub that looks after itself. docs/sdk.md is its manual.

Other packages use these names, and the modules `credentials` and `envelopes`. The rest is the client's own.
"""

from meadows.client.calls import Call, NoService
from meadows.client.client import MeadowClient, Start
from meadows.client.envelopes import Answer, Payload, ServiceError
from meadows.client.receipts import Receipt
from meadows.client.running import Delivery, Handler
from meadows.client.streaming import Pieces, is_stream
from meadows.protocol import Refusal

MeadowClientError = Refusal
"""Its name in the published 0.1.0 client."""

__all__ = [
    "Answer",
    "Call",
    "Delivery",
    "Handler",
    "MeadowClient",
    "MeadowClientError",
    "NoService",
    "Payload",
    "Pieces",
    "Receipt",
    "Refusal",
    "ServiceError",
    "Start",
    "is_stream",
]
