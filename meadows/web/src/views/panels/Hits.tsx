import { useMemo } from "preact/hooks";
import { plainText } from "../../content/markdown";
import { passage } from "../../content/queries";
import { fullTime, shortTime } from "../../content/time";
import { type Message, isFormLabel, labelsOn, senderOf } from "../../protocol";
import { otherReadersOf } from "../../state/audience";
import type { Search } from "../../state/search";
import { PrivateNote } from "../parts/audience";
import { Labels } from "../parts/Labels";
import { MessageLink } from "../parts/MessageLink";
import { Name } from "../parts/Name";

export function Hits({ search, label }: { search: Search; label: string }) {
  if (!search.hits.value.length) return null;
  return (
    <ol class="cards" aria-label={label}>
      {search.hits.value.map((hit) => (
        <Hit key={hit.id} message={hit} query={search.question.query} />
      ))}
    </ol>
  );
}

function Hit({ message, query }: { message: Message; query: string }) {
  const pieces = useMemo(() => passage(plainText(message.content), query), [message.content, query]);
  const labels = labelsOn(message).filter((label) => !isFormLabel(label));
  return (
    <li class="hit">
      <p class="byline">
        <Name of={senderOf(message)} />
        <MessageLink message={message} />
        <span class="when" title={fullTime(message.timestamp)}>
          {shortTime(message.timestamp)}
        </span>
      </p>
      <p class="excerpt" dir="auto">
        {pieces.map((piece, at) => (at % 2 ? <mark>{piece}</mark> : piece))}
      </p>
      <PrivateNote to={otherReadersOf(message)} />
      {labels.length > 0 && <Labels labels={labels} messageId={message.id} />}
    </li>
  );
}
