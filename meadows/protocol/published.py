"""Names that programs written for the published 0.1.0 packages import."""

import json
import re

from meadows.protocol.claims import PERMISSIONS
from meadows.protocol.labels import Label
from meadows.protocol.limits import LABEL_METADATA_CHARS

AVAILABLE_PERMISSIONS = PERMISSIONS
MAX_LABEL_METADATA_LENGTH = LABEL_METADATA_CHARS


def parse_everyone(content: str) -> bool:
    """Whether the text has `@everyone` or `@all`. A message's `is_everyone` says whether it rang anyone."""
    return bool(re.search(r"@(everyone|all)\b", content))


def validate_label_metadata(label: Label) -> None:
    if len(json.dumps(label.metadata)) > LABEL_METADATA_CHARS:
        raise ValueError(f"The metadata of {label} is over {LABEL_METADATA_CHARS:,} characters.")
