import { useSignal } from "@preact/signals";
import { ExternalLink } from "lucide";
import { isSafeLink } from "../../content/sanitize";
import { type Message, formHandling } from "../../protocol";
import { Icon } from "../parts/Icon";
import { Problem } from "../parts/warnings";
import { InlineForm } from "./InlineForm";

// Beyond this, a stream of forms could keep every reader's page busy.
const SHOWN_UNASKED_CHARS = 30_000;

export function BotForm({ message }: { message: Message }) {
  const { form, "hosted-form": url } = formHandling(message);
  const wanted = useSignal(false);
  if (typeof form === "string" && form.trim()) {
    if (form.length <= SHOWN_UNASKED_CHARS || wanted.value) return <InlineForm message={message} html={form} />;
    return (
      <button class="button compact large-form" onClick={() => (wanted.value = true)}>
        Show this large form
      </button>
    );
  }
  if (typeof url !== "string") return null;
  if (message.closed) return <p class="removed">This form is closed.</p>;
  if (!isSafeLink(url)) return <Problem text="This form's address is not a web link, so it is not shown." />;
  return (
    <div class="bot-form hosted">
      <a class="button" href={url} target="_blank" rel="noopener noreferrer">
        <Icon of={ExternalLink} /> Open the form
      </a>
      <bdi class="muted small one-line">{url}</bdi>
    </div>
  );
}
