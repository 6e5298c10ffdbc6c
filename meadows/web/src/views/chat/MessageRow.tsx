import { useComputed, useSignal } from "@preact/signals";
import { CornerUpLeft } from "lucide";
import { useMemo } from "preact/hooks";
import { excerpt } from "../../content/markdown";
import { isSafeLink } from "../../content/sanitize";
import { REMOVED_NOTE } from "../../content/text";
import { clockTime, fullTime } from "../../content/time";
import { tell } from "../../hub";
import { type Message, type Quote, isBot, senderOf } from "../../protocol";
import { unsentAnswers } from "../../state/answers";
import { otherReadersOf } from "../../state/audience";
import { showQuoted, timeline } from "../../state/conversation";
import { editing } from "../../state/drafts";
import type { Entry } from "../../state/entry";
import { linkTo } from "../../state/navigation";
import { labelsShown } from "../../state/preferences";
import { isMe } from "../../state/session";
import { wasStreamed } from "../../state/streams";
import { concernsMe } from "../../state/unread";
import { PrivateNote } from "../parts/audience";
import { Avatar } from "../parts/Avatar";
import { Icon } from "../parts/Icon";
import { Labels } from "../parts/Labels";
import { Name } from "../parts/Name";
import { showProfile } from "../parts/Profile";
import { Problem } from "../parts/warnings";
import { BotForm } from "./BotForm";
import { BotStatus } from "./BotStatus";
import { Editor } from "./Editor";
import { Markdown } from "./Markdown";
import { MessageActions } from "./MessageActions";
import { Reactions } from "./Reactions";

interface Props {
  entry: Entry;
  /** The name of the day that begins with this message, if one does. */
  day: string;
  startsNew: boolean;
  /** The message comes soon after one by the same sender, so it needs no heading. */
  continues: boolean;
  isLast: boolean;
}

export function MessageRow({ entry, day, startsNew, continues, isLast }: Props) {
  const { message } = entry;
  // Actions are built only for the row in use: a busy group would spend most of its time on them.
  const [hovered, focused] = [useSignal(false), useSignal(false)];
  const isTarget = useComputed(() => timeline.value.target.value?.id === message.id).value;
  const newText = useComputed(() => editing.value?.id === message.id && editing.value.text).value;
  const forMe = useMemo(() => concernsMe(message), [message]);
  const { removed } = message;
  const [labels, reactions] = useMemo(
    () => [entry.labels, [...entry.reactions.values()]],
    [entry, entry.revision.value],
  );
  const classes = [
    "message",
    continues && "continues",
    forMe && !removed && "for-me",
    isTarget && "target",
    message.to && "private",
  ];
  // This mark takes no line of its own, or an edit would move a form's buttons from under the pointer.
  const edited = message.edited_at && !removed && (
    <span class="edited" title={fullTime(message.edited_at)}>
      edited
    </span>
  );

  function reportLink(event: MouseEvent) {
    const url = (event.target as Element).closest(".markdown a, .bot-form a")?.getAttribute("href");
    if (url && isSafeLink(url) && event.button < 2)
      tell("link_click", { message_id: message.id, group_id: message.group_id, url });
  }

  return (
    <>
      {(day || startsNew) && (
        <div class={startsNew ? "divider new" : "divider"}>
          {day && <span>{day}</span>}
          {startsNew && <span class="new-mark">New</span>}
        </div>
      )}
      <article
        class={classes.filter(Boolean).join(" ")}
        data-id={message.id}
        tabIndex={isLast ? 0 : -1}
        onPointerEnter={(event) => (hovered.value = event.pointerType === "mouse")}
        onPointerLeave={() => (hovered.value = false)}
        onFocusIn={() => (focused.value = true)}
        onFocusOut={(event) => (focused.value = staysWithin(event))}
        onClick={reportLink}
        onAuxClick={reportLink}
      >
        <div class="gutter">
          {continues ? edited || <Time message={message} /> : <Avatar userId={message.user_id} />}
        </div>
        <div class="body">
          <header class={continues ? "unseen" : undefined}>
            <button
              class="sender"
              tabIndex={-1}
              aria-haspopup="dialog"
              onClick={(event) => showProfile(event.currentTarget, senderOf(message))}
            >
              <Name of={senderOf(message)} />
            </button>
            {(isBot(message.user_id) || message.type !== "user") && (
              <span class="badge">{message.type === "user" ? "bot" : message.type}</span>
            )}
            {!continues && <Time message={message} />}
            {!continues && edited}
          </header>
          <PrivateNote to={otherReadersOf(message)} />
          {removed ? (
            <p class="removed">{REMOVED_NOTE}</p>
          ) : (
            <>
              {message.quoted_message && <QuoteLine quote={message.quoted_message} />}
              {newText ? (
                <Editor message={message} text={newText} />
              ) : (
                <Markdown content={message.content} mentions={message.mentions} whole={wasStreamed(message.id)} />
              )}
              {entry.isForm && <BotForm message={message} />}
              {labelsShown.value && labels.length > 0 && <Labels labels={labels} messageId={message.id} />}
              {reactions.length > 0 && <Reactions entry={entry} standing={reactions} />}
            </>
          )}
          {isMe(message.user_id) && <BotStatus id={message.id} />}
          {removed && entry.isForm && <Problem text={unsentAnswers.value.get(message.id)?.refusal ?? ""} />}
          <Problem text={entry.notice.value} />
        </div>
        {(hovered.value || focused.value) && (removed || !newText) && <MessageActions entry={entry} />}
      </article>
    </>
  );
}

/** A dialog that the row has opened counts, so that its button is still there to take the focus back. */
function staysWithin(event: FocusEvent): boolean {
  const next = event.relatedTarget as Element | null;
  return (event.currentTarget as Element).contains(next) || !!next?.closest("dialog");
}

function Time({ message }: { message: Message }) {
  return (
    <a class="time" tabIndex={-1} href={linkTo(message.group_id, message.id)} title={fullTime(message.timestamp)}>
      <time dateTime={message.timestamp}>{clockTime(message.timestamp)}</time>
    </a>
  );
}

function QuoteLine({ quote }: { quote: Quote }) {
  return (
    <button class="quote" title="Go to this message" onClick={() => showQuoted(quote.id)}>
      <Icon of={CornerUpLeft} />
      {quote.author && <Name of={{ user_id: quote.user_id ?? quote.author, username: quote.author }} />}
      <bdi class="one-line">{excerpt(quote, 200) || "This message is not available."}</bdi>
    </button>
  );
}
