"""Alertmanager's webhook, and Grafana's, which adds fields to it. One post is one group of alerts."""

from collections.abc import Iterator

from meadows.hooks.markdown import and_more, bold, code, line, links
from meadows.hooks.summary import Summary, joined
from meadows.hooks.values import Value

_MARKS = {"firing": "🔥", "resolved": "✅"}
_TEXTS = ("summary", "description", "message")
_TEXT_CHARS = 1_000
_ALERTS_SHOWN = 10
_LABELS_SHOWN = 12


def summarise(body: Value) -> Summary | None:
    status, alerts = body["status"].text, body["alerts"]
    if status not in _MARKS or not alerts.length:
        return None
    return Summary("grafana" if "orgId" in dict(body.fields()) else "alertmanager", joined(_lines(body)), status)


def _lines(body: Value) -> Iterator[str]:
    """What all the alerts share is said once, and under it what sets each apart."""
    status, alerts = body["status"].text, body["alerts"]
    first, is_single = next(alerts.items()), alerts.length == 1
    labels = first["labels"] if is_single else body["commonLabels"]
    annotations = first["annotations"] if is_single else body["commonAnnotations"]
    left_out = body["truncatedAlerts"].raw
    total = alerts.length + (left_out if isinstance(left_out, int) else 0)

    name = line(labels["alertname"].text)
    heading = bold(f"{status.capitalize()}: {name}" if name else status.capitalize())
    yield f"{_MARKS[status]} {heading}" + (f" ({total:,} alerts)" if total > 1 else "")
    yield from (line(annotations[key].text, _TEXT_CHARS) for key in _TEXTS)
    yield _labels(labels, Value({"alertname": name}))
    if is_single:
        yield joined([_values(first), _links(first)], " · ")
    else:
        for alert in alerts.items(_ALERTS_SHOWN):
            yield _row(alert, status, labels, annotations)
    yield and_more(total - min(alerts.length, _ALERTS_SHOWN))


def _row(alert: Value, group_status: str, shared_labels: Value, shared_annotations: Value) -> str:
    status = alert["status"].text
    mark = f"{_MARKS[status]} {status}" if status in _MARKS and status != group_status else ""
    texts = (line(alert["annotations"][key].text) for key in _TEXTS if not shared_annotations[key])
    parts = [mark, _labels(alert["labels"], shared_labels), next(filter(None, texts), ""), _values(alert)]
    return "- " + (joined([*parts, _links(alert)], " · ") or "an alert")


def _labels(labels: Value, shown: Value) -> str:
    """Leaves out those already shown, and the sender's internal ones, which begin with two underscores."""
    kept = [(key, value) for key, value in labels.fields() if not (shown[key] or key.startswith("__"))]
    return " ".join(code(f"{key}={value.text}") for key, value in kept[:_LABELS_SHOWN])


def _values(alert: Value) -> str:
    def short(value: Value) -> str:
        return f"{value.raw:.6g}" if isinstance(value.raw, float) else value.text

    return line(", ".join(f"{key} = {short(value)}" for key, value in alert["values"].fields(_LABELS_SHOWN)))


def _links(alert: Value) -> str:
    return links(
        ("Source", alert["generatorURL"].text),
        ("Runbook", alert["annotations"]["runbook_url"].text),
        ("Dashboard", alert["panelURL"].text or alert["dashboardURL"].text),
        ("Silence", alert["silenceURL"].text if alert["status"].text == "firing" else ""),
    )
