"""The server's settings. `meadows serve` reads each from a flag or a MEADOWS_ variable."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meadows.protocol.refusal import Refusal, shown


@dataclass(kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8080
    messages_dir: Path = Path("messages")
    jwt_secret: str | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)
    cors_origins: Sequence[str] = "*"
    bot_rate_limit: int = 30
    rpc_rate_limit: int = 6_000
    write_rate_limit: int = 250_000
    ntfy_servers: Sequence[str] = "https://ntfy.sh"
    public_url: str | None = None
    auth_timeout: float = 15
    ping_interval: float = 25
    ping_timeout: float = 20

    def __post_init__(self) -> None:
        self.cors_origins = _addresses(self.cors_origins, "MEADOWS_CORS_ORIGINS", also="*")
        self.ntfy_servers = _addresses(self.ntfy_servers, "MEADOWS_NTFY_SERVERS")
        _addresses([self.public_url or ""], "MEADOWS_PUBLIC_URL")


def _addresses(value: Sequence[str], variable: str, also: str = "") -> list[str]:
    """From a list, or from text with commas."""
    written = value.split(",") if isinstance(value, str) else value
    addresses = [each.strip().rstrip("/") for each in written if each.strip()]
    for address in addresses:
        if address != also and not (address.startswith(("http://", "https://")) and address.isprintable()):
            raise Refusal("invalid_setting", f"{variable} holds {shown(address)}. Begin it with http:// or https://.")
    return addresses
