import { needsHandle } from "../../content/names";
import { type Person, handleOf } from "../../protocol";

/** Two people can have one name, so it comes with the handle unless that is the same. */
export function Name({ of: person }: { of: Person }) {
  return (
    <span class="name">
      <bdi class="author one-line">{person.username}</bdi>{" "}
      {needsHandle(person) && <bdi class="handle one-line">@{handleOf(person.user_id)}</bdi>}
    </span>
  );
}
