"""GitHub's webhooks. The event's name is in a header, and not in the body."""

from collections.abc import Callable, Iterator

from meadows.hooks.markdown import and_more, bold, code, line, link, links, quoted
from meadows.hooks.summary import Summary, joined
from meadows.hooks.values import Value
from meadows.protocol.text import counted

_COMMITS_SHOWN = 10
_EXCERPT_CHARS = 500
_ACTIONS = {
    "synchronize": "pushed to",
    "ready_for_review": "asked for reviews of",
    "review_requested": "asked for a review of",
    "converted_to_draft": "made a draft of",
}
_CONCLUSIONS = {
    "success": ("✅", "passed"),
    "failure": ("❌", "failed"),
    "startup_failure": ("❌", "failed to start"),
    "timed_out": ("❌", "timed out"),
    "cancelled": ("⚪", "was cancelled"),
    "skipped": ("⚪", "was skipped"),
    "action_required": ("⚠️", "needs action"),
}


def summarise(event: str, body: Value) -> Summary:
    event = event[:64].encode("ascii", "replace").decode()
    lines = _EVENTS[event](body) if event in _EVENTS else _other(event, body)
    return Summary("github", joined(lines), event)


def _push(body: Value) -> Iterator[str]:
    ref, commits = body["ref"].text, body["commits"]
    kind = "tag" if ref.startswith("refs/tags/") else "branch"
    name = code(ref.removeprefix("refs/tags/").removeprefix("refs/heads/"))
    pushed = "force-pushed" if body["forced"] else "pushed"
    if body["deleted"]:
        deed = f"deleted the {kind} {name}"
    elif commits.length:
        deed = f"{pushed} {link(counted(commits.length, 'commit'), body['compare'].text)} to {name}"
    else:
        deed = f"{'created' if body['created'] else pushed} the {kind} {name}"
    yield f"{_sender(body)} {deed}{_where(body)}"
    for commit in commits.items(_COMMITS_SHOWN):
        subject = line(commit["message"].text.partition("\n")[0])
        yield f"- {link(commit['id'].text[:7], commit['url'].text)} {subject}"
    yield and_more(commits.length - _COMMITS_SHOWN)


def _pull_request(body: Value) -> Iterator[str]:
    request, action = body["pull_request"], body["action"].text
    verb = "merged" if action == "closed" and request["merged"] else _verb(action)
    yield f"{_sender(body)} {verb} pull request {_titled(request)}{_where(body)}"
    if action == "opened":
        yield f"{code(request['head']['ref'].text)} → {code(request['base']['ref'].text)}"
        yield _excerpt(request)


def _issue(body: Value) -> Iterator[str]:
    action = body["action"].text
    detail = code(body["label"]["name"].text or body["assignee"]["login"].text)
    yield f"{_sender(body)} {_verb(action)} issue {_titled(body['issue'])}{_where(body)}" + (detail and f": {detail}")
    if action == "opened":
        yield _excerpt(body["issue"])


def _comment(body: Value) -> Iterator[str]:
    is_new = body["action"].text == "created"
    deed = "commented" if is_new else f"{_verb(body['action'].text)} a comment"
    yield f"{_sender(body)} {deed} on {_titled(body['issue'], body['comment'])}{_where(body)}"
    if is_new:
        yield _excerpt(body["comment"])


def _workflow_run(body: Value) -> Iterator[str]:
    run, action = body["workflow_run"], body["action"].text
    if action == "completed":
        mark, outcome = _CONCLUSIONS.get(run["conclusion"].text, ("⚪", "finished"))
    else:
        mark, outcome = "⏳", "started" if action == "in_progress" else "is queued"
    name = link(f"{run['name'].text} #{run['run_number'].text}", run["html_url"].text)
    branch = code(run["head_branch"].text)
    yield f"{mark} Workflow {name} {bold(outcome)}{branch and f' on {branch}'}{_where(body)}"
    yield line(run["display_title"].text)


def _ping(body: Value) -> Iterator[str]:
    events = ", ".join(code(each.text) for each in body["hook"]["events"].items())
    yield f"GitHub is connected{_where(body)}." + (events and f" It will send: {events}")


def _other(event: str, body: Value) -> Iterator[str]:
    what = code(f"{event} {body['action'].text}")
    yield joined([f"{_sender(body)}: {what}{_where(body)}", links(("Open", body[event]["html_url"].text))], " · ")


def _sender(body: Value) -> str:
    return bold(line(body["sender"]["login"].text)) or "Someone"


def _where(body: Value) -> str:
    repository = body["repository"]
    name = link(repository["full_name"].text or body["organization"]["login"].text, repository["html_url"].text)
    return name and f" in {name}"


def _verb(action: str) -> str:
    return _ACTIONS.get(action) or line(action.replace("_", " "))


def _titled(thing: Value, target: Value | None = None) -> str:
    return link(f"#{thing['number'].text} {thing['title'].text}", (target or thing)["html_url"].text)


def _excerpt(thing: Value) -> str:
    return quoted(line(thing["body"].text, _EXCERPT_CHARS))


_EVENTS: dict[str, Callable[[Value], Iterator[str]]] = {
    "push": _push,
    "pull_request": _pull_request,
    "issues": _issue,
    "issue_comment": _comment,
    "workflow_run": _workflow_run,
    "ping": _ping,
}
