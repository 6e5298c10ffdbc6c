import { type Message, authorOf } from "../../protocol";
import { placeName } from "../../state/directory";
import { linkTo, onLinkClick } from "../../state/navigation";

/** Names the message's group, and opens the message there. */
export function MessageLink({ message }: { message: Message }) {
  const where = placeName(message.group_id);
  return (
    <a
      class="message-link one-line"
      href={linkTo(message.group_id, message.id)}
      aria-label={`Show the message by ${authorOf(message)} in ${where}`}
      onClick={onLinkClick(message.group_id, message.id)}
    >
      <bdi>{where}</bdi>
    </a>
  );
}
