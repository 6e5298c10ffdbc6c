import { useSignal } from "@preact/signals";
import { Hash, Lock } from "lucide";
import { useEffect } from "preact/hooks";
import { occursIn } from "../../content/names";
import { call, tell } from "../../hub";
import { headCount } from "../../state/audience";
import { groups, join, joined } from "../../state/directory";
import { go } from "../../state/navigation";
import { GroupIcon } from "../parts/audience";
import { Field, Segments, useAttempt } from "../parts/forms";
import { Filter, Unlisted } from "../parts/lists";
import { Dialog, dismiss } from "../parts/Overlay";
import { Problem } from "../parts/warnings";
import { ActionForm } from "./ActionForm";

const LISTED = 100;

const enter = (groupId: string) => (dismiss(), go(groupId));

const KINDS = [
  [false, "Open", Hash],
  [true, "Private", Lock],
] as const;

export function CreateGroup() {
  const isPrivate = useSignal(false);
  async function create(name: string, description: string) {
    go((await call<{ group_id: string }>("create_group", { name, description, private: isPrivate.value })).group_id);
  }
  return (
    <Dialog title="Create a group">
      <ActionForm action="Create" submit={(field) => create(field("name"), field("description"))}>
        <Field label="Name">
          <input name="name" required autocomplete="off" maxLength={64} pattern=".*\S.*" placeholder="Period 3" />
        </Field>
        <Field label="Description">
          <input name="description" autocomplete="off" maxLength={2000} placeholder="What it is for (optional)" />
        </Field>
        <div class="field">
          <Segments label="Who can read it" options={KINDS} chosen={isPrivate} />
          <p class="muted small">
            {isPrivate.value
              ? "Only members can read it, and any member can add others. Moderators see its name, and can join in plain sight."
              : "Everyone on this hub, bots too, can read and join it."}{" "}
            This cannot be changed later.
          </p>
        </div>
      </ActionForm>
    </Dialog>
  );
}

export function BrowseGroups() {
  const [search, attempt] = [useSignal(""), useAttempt()];
  useEffect(() => tell("list_groups", {}), []); // No frame announces a new count of members.
  const found = [...groups.value.values()].filter(
    (group) => !group.direct && occursIn([group.id, group.name, group.description], search.value),
  );
  return (
    <Dialog title="Browse groups">
      <div class="stack">
        <Filter label="Search groups" text={search} />
        <Problem text={attempt.problem.value} />
        <ul class="dialog-list">
          {found.slice(0, LISTED).map((group) => (
            <li key={group.id}>
              <GroupIcon group={group} />
              <button class="two-lines" onClick={() => enter(group.id)}>
                <bdi class="strong">{group.name}</bdi>
                <bdi>{[headCount(group), group.description].filter(Boolean).join(" · ")}</bdi>
              </button>
              {joined.value.has(group.id) ? (
                <span class="muted small">Joined</span>
              ) : group.private ? (
                <span class="muted small">Private</span>
              ) : (
                <button
                  class="button compact"
                  aria-label={`Join ${group.name}`}
                  onClick={() => attempt.run(() => join(group.id).then(() => enter(group.id)))}
                >
                  Join
                </button>
              )}
            </li>
          ))}
        </ul>
        {!found.length && <p class="muted">No group matches that.</p>}
        <Unlisted count={found.length - LISTED} />
      </div>
    </Dialog>
  );
}
