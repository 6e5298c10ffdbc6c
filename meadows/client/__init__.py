"""A connection to a hub that looks after itself. docs/sdk.md is its manual."""

from meadows.client.calls import Answer, NoService, ServiceError
from meadows.client.client import MeadowClient
from meadows.client.receipts import Receipt
from meadows.protocol import Refusal

__all__ = ["Answer", "MeadowClient", "NoService", "Receipt", "Refusal", "ServiceError"]
