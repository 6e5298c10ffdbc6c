import { useSignal } from "@preact/signals";
import { AtSign } from "lucide";
import { useEffect } from "preact/hooks";
import { matches, sameHandle } from "../../content/names";
import { type Person, handleOf, isBot } from "../../protocol";
import { botWithId } from "../../state/directory";
import { actOnHandle, reloadAccounts } from "../../state/people";
import { isMe } from "../../state/session";
import { onSubmit, useAttempt } from "../parts/forms";
import { Icon } from "../parts/Icon";
import { Filter, PersonItem, Unlisted } from "../parts/lists";
import { Dialog } from "../parts/Overlay";
import { Problem } from "../parts/warnings";

const LISTED = 50;

interface Props {
  title: string;
  about: string;
  among: Person[];
  pick: (userId: string) => Promise<unknown>;
  /** The hub checks whom `pick` is given, so a handle that the page does not know may be tried. */
  anyHandle?: boolean;
}

export function PersonPicker({ title, about, among, pick, anyHandle }: Props) {
  const [search, attempt] = [useSignal(""), useAttempt()];
  useEffect(reloadAccounts, []);
  const typed = search.value.trim().replace(/^@/, "");
  const found = among
    .filter((person) => !isMe(person.user_id) && matches(person, search.value))
    .sort((a, b) => Number(isBot(a.user_id)) - Number(isBot(b.user_id)) || a.username.localeCompare(b.username));
  const exact = found.find((person) => sameHandle(handleOf(person.user_id), typed));
  const offersHandle = anyHandle && /^\S+$/.test(typed) && !exact;
  const choose = (work: () => Promise<unknown>) => attempt.run(() => work().then(() => (search.value = "")));
  const tryHandle = () => choose(() => actOnHandle(typed, pick));
  function chooseOnly() {
    const only = exact ?? (found.length === 1 ? found[0] : undefined);
    if (only) void choose(() => pick(only.user_id));
    else if (offersHandle && !found.length) void tryHandle();
  }
  return (
    <Dialog title={title}>
      <form class="stack" onSubmit={onSubmit(chooseOnly)}>
        <p class="muted">{about}</p>
        <Filter label="Name or handle" hint="Name or @handle" text={search} />
        <Problem text={attempt.problem.value} />
        <ul class="choices">
          {found.slice(0, LISTED).map((person) => (
            <PersonItem
              key={person.user_id}
              person={person}
              detail={botWithId(person.user_id)?.description}
              badge={isBot(person.user_id) ? "bot" : undefined}
              onChoose={() => choose(() => pick(person.user_id))}
            />
          ))}
          {offersHandle && (
            <li>
              <button type="button" class="menu-item" onClick={tryHandle}>
                <Icon of={AtSign} /> Whoever has the handle @{typed}
              </button>
            </li>
          )}
        </ul>
        {!found.length && !offersHandle && <p class="muted">There is nobody to choose.</p>}
        <Unlisted count={found.length - LISTED} />
      </form>
    </Dialog>
  );
}
