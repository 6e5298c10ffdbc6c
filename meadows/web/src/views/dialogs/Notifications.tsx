import { signal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { fullTime } from "../../content/time";
import { call, on } from "../../hub";
import { type NtfyPrefs, randomHex } from "../../protocol";
import { Field, useAttempt } from "../parts/forms";
import { Dialog, show } from "../parts/Overlay";
import { Problem } from "../parts/warnings";
import { ActionForm } from "./ActionForm";

const stopped = signal(false);
on("error", ({ code }) => void (code === "pushes_stopped" && (stopped.value = true)));
on("authenticated", () => (stopped.value = false)); // The hub says it again if it still holds.

export function PushesStopped() {
  const remedies = { "Open the settings": () => show(<Notifications />) };
  return stopped.value && <Problem text="ntfy refused your pushes, so they have stopped." remedies={remedies} />;
}

export function Notifications() {
  const [prefs, attempt] = [useSignal<NtfyPrefs | null>(null), useAttempt()];
  useEffect(() => {
    void attempt.run(() => call("get_ntfy_prefs"));
    return on("ntfy_prefs", (saved) => {
      const server_url = saved.servers.includes(saved.server_url) ? saved.server_url : (saved.servers[0] ?? "");
      // A topic is its own password on a public server, so the suggested one cannot be guessed.
      prefs.value = { ...saved, server_url, topic: saved.topic || `meadows-${randomHex(10)}` };
    });
  }, []);
  const shown = prefs.value;
  return (
    <Dialog title="Notifications">
      <div class="stack">
        <p>
          While you are away or this tab is hidden, the hub can push mentions, replies and @everyone to the ntfy app on
          your phone or desktop.
        </p>
        <Problem text={shown?.stopped ?? ""} />
        {shown?.servers.length === 0 && <p class="muted">This hub's operator has not allowed any ntfy server.</p>}
        {!!shown?.servers.length && (
          <Settings shown={shown} change={(changes) => (prefs.value = { ...shown, ...changes })} />
        )}
        <Problem text={attempt.problem.value} />
      </div>
    </Dialog>
  );
}

function Settings({ shown, change }: { shown: NtfyPrefs; change: (changes: Partial<NtfyPrefs>) => void }) {
  const testing = useAttempt();
  async function save() {
    await call("save_ntfy_prefs", { ...shown });
    stopped.value = false;
  }
  async function test() {
    await save();
    await call("test_push");
    await call("get_ntfy_prefs");
  }
  const last = shown.last_push;
  return (
    <ActionForm action="Save" submit={save}>
      <label class="check">
        <input
          type="checkbox"
          checked={shown.enabled}
          onChange={(event) => change({ enabled: event.currentTarget.checked })}
        />{" "}
        Send me pushes
      </label>
      <Field label="ntfy server">
        <select value={shown.server_url} onChange={(event) => change({ server_url: event.currentTarget.value })}>
          {shown.servers.map((server) => (
            <option value={server}>{server}</option>
          ))}
        </select>
      </Field>
      <Field label="Topic" hint="Subscribe to this in the ntfy app. Anyone who knows an open topic can read it.">
        <input
          value={shown.topic}
          autocapitalize="none"
          onInput={(event) => change({ topic: event.currentTarget.value })}
        />
      </Field>
      <Field label="Access token" hint="Only if the topic is protected. No other user is shown it.">
        <input
          type="password"
          autocomplete="new-password"
          value={shown.auth_token}
          onInput={(event) => change({ auth_token: event.currentTarget.value })}
        />
      </Field>
      <div>
        <button type="button" class="button" disabled={!shown.enabled} onClick={() => testing.run(test)}>
          Save and send a test push
        </button>
      </div>
      <p class="muted small" role="status">
        {last && `Last push, ${fullTime(last.timestamp)}: ${last.sent ? "ntfy took it" : last.problem}.`}
      </p>
      <Problem text={testing.problem.value} />
    </ActionForm>
  );
}
