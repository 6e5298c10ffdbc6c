import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call, on } from "../../hub";
import { type NtfyPrefs, randomHex } from "../../protocol";
import { Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Dialog, dismiss } from "../parts/Overlay";
import { Buttons } from "./Confirm";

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
  const change = (changes: Partial<NtfyPrefs>) => (prefs.value = { ...shown!, ...changes });
  const save = () => attempt.run(() => call("save_ntfy_prefs", { ...shown }).then(dismiss));
  return (
    <Dialog title="Notifications">
      <form class="stack" onSubmit={onSubmit(save)}>
        <p>
          While you are away, the hub can push mentions, replies and @everyone to the ntfy app on your phone or desktop.
        </p>
        {shown?.servers.length === 0 && <p class="muted">This hub's operator has not allowed any ntfy server.</p>}
        {!!shown?.servers.length && (
          <>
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
          </>
        )}
        <Problem text={attempt.problem.value} />
        {!!shown?.servers.length && <Buttons action="Save" />}
      </form>
    </Dialog>
  );
}
