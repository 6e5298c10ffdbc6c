"""The server's settings. Each is a MEADOWS_ variable and a flag of `meadows serve`."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _urls(value: str | list[str]) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value
    return [item.strip().rstrip("/") for item in items if item.strip()]


Urls = Annotated[list[str], NoDecode, BeforeValidator(_urls)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MEADOWS_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8080, ge=0, le=65_535)
    messages_dir: Path = Path("messages")
    jwt_secret: str | None = Field(None, repr=False)
    cors_origins: Urls = ["*"]
    bot_rate_limit: int = Field(30, ge=0)
    rpc_rate_limit: int = Field(6_000, ge=0)
    ntfy_servers: Urls = ["https://ntfy.sh"]
    public_url: str | None = Field(None, pattern=r"^https?://[!-~]+$")
    auth_timeout: float = Field(15, gt=0)
