// Addresses at which other programs post to a group.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call } from "../../hub";
import { GENERAL } from "../../protocol";
import { baseUrl } from "../../state/address";
import { groups, joined, placeName } from "../../state/directory";
import { place } from "../../state/navigation";
import { nameOf } from "../../state/people";
import { AddressField } from "../parts/AddressField";
import { Copyable, Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Dialog, dismiss, show } from "../parts/Overlay";
import { Buttons, Confirm } from "./Confirm";

interface Hook {
  name: string;
  group_id: string;
  created_by: string;
  signed: boolean;
  stopped: boolean;
}

interface Made {
  name: string;
  path: string;
  url?: string;
  signing_secret?: string;
}

export function Hooks() {
  const made = useSignal<Made | null>(null);
  return (
    <Dialog title="Hooks">
      {made.value ? <Address {...made.value} /> : <NewHook done={(hook) => (made.value = hook)} />}
    </Dialog>
  );
}

function NewHook({ done }: { done: (made: Made) => void }) {
  const offered = [...groups.value.values()].filter(
    (group) => !group.direct && (!group.private || joined.value.has(group.id)),
  );
  const groupId = useSignal(offered.find((group) => group.id === place.value.groupId)?.id ?? GENERAL);
  const attempt = useAttempt();
  const create = (name: string, signed: boolean) =>
    attempt.run(() => call<Made>("create_hook", { name, group_id: groupId.value, signed }).then(done));
  return (
    <form class="stack" onSubmit={onSubmit((field, data) => create(field("hook"), data.has("signed")))}>
      <p class="muted">
        A hook is an address that posts to one group. Give it to GitHub, Alertmanager, Grafana or anything that can post
        to Slack.
      </p>
      <HookList />
      <div class="side-by-side">
        <Field label="Name">
          <input name="hook" required autofocus autocomplete="off" autocapitalize="none" placeholder="alerts" />
        </Field>
        <Field label="Posts to">
          <select value={groupId.value} onChange={(event) => (groupId.value = event.currentTarget.value)}>
            {offered.map((group) => (
              <option value={group.id}>{group.name}</option>
            ))}
          </select>
        </Field>
      </div>
      <label class="check">
        <input type="checkbox" name="signed" /> Require GitHub's signature
      </label>
      <Problem text={attempt.problem.value} />
      <Buttons action="Create hook" disabled={attempt.busy.value} />
    </form>
  );
}

function HookList() {
  const [hooks, attempt] = [useSignal<Hook[]>([]), useAttempt()];
  const load = () => call<{ hooks: Hook[] }>("list_hooks").then((ack) => (hooks.value = ack.hooks));
  useEffect(() => void attempt.run(load), []);
  const confirmDeleting = ({ name }: Hook) =>
    show(
      <Confirm title={`Delete ${name}?`} action="Delete hook" work={() => call("delete_hook", { name })}>
        Its address stops working for good. Its messages stay.
      </Confirm>,
    );
  if (!hooks.value.length) return <Problem text={attempt.problem.value} />;
  return (
    <ul class="group-list" aria-label="Hooks">
      {hooks.value.map((hook) => (
        <li key={hook.name}>
          <span class="two-lines">
            <bdi class="strong">{hook.name}</bdi>
            <bdi>
              {[
                hook.stopped && "Stopped",
                placeName(hook.group_id),
                `by ${nameOf(hook.created_by)}`,
                hook.signed && "signed",
              ]
                .filter(Boolean)
                .join(" · ")}
            </bdi>
          </span>
          <button
            type="button"
            class="button compact"
            aria-label={`Delete ${hook.name}`}
            onClick={() => confirmDeleting(hook)}
          >
            Delete
          </button>
        </li>
      ))}
    </ul>
  );
}

function Address({ name, path, url, signing_secret }: Made) {
  return (
    <div class="stack">
      <Copyable label={`Address of ${name}`} text={url ?? baseUrl() + path} />
      {signing_secret && <Copyable label="Secret for GitHub" text={signing_secret} />}
      <p class="muted small">Whoever has this can post to the group. It is shown only once.</p>
      {!url && <AddressField />}
      <div class="buttons">
        <button class="button primary" onClick={dismiss}>
          Done
        </button>
      </div>
    </div>
  );
}
