"""The features that a plain install leaves out."""

from importlib.util import find_spec

from meadows.protocol.refusal import Refusal


def require_extra(extra: str, module: str, feature: str) -> None:
    if find_spec(module) is None:
        raise Refusal(
            "missing_extra", f'{feature} needs the extra `{extra}`. In the MEADOWS folder: pip install ".[{extra}]"'
        )
