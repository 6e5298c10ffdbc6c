import { useSignal } from "@preact/signals";
import { Hash, Lock } from "lucide";
import { useEffect } from "preact/hooks";
import { tell } from "../../hub";
import { headCount } from "../../state/audience";
import { createGroup, groups, join, joined } from "../../state/directory";
import { go } from "../../state/navigation";
import { GroupIcon } from "../parts/audience";
import { Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Icon } from "../parts/Icon";
import { Dialog, dismiss } from "../parts/Overlay";
import { Buttons } from "./Confirm";

const LISTED = 100;

const enter = (groupId: string) => (dismiss(), go(groupId));

export function CreateGroup() {
  const [isPrivate, attempt] = [useSignal(false), useAttempt()];
  return (
    <Dialog title="Create a group">
      <form
        class="stack"
        onSubmit={onSubmit((field) =>
          attempt.run(() => createGroup(field("name"), field("description"), isPrivate.value).then(enter)),
        )}
      >
        <Field label="Name">
          <input name="name" required autocomplete="off" maxLength={64} pattern=".*\S.*" placeholder="Period 3" />
        </Field>
        <Field label="Description">
          <input name="description" autocomplete="off" maxLength={2000} placeholder="What it is for (optional)" />
        </Field>
        <div class="field">
          <div class="segments" role="group" aria-label="Who can read it">
            <button type="button" aria-pressed={!isPrivate.value} onClick={() => (isPrivate.value = false)}>
              <Icon of={Hash} /> Open
            </button>
            <button type="button" aria-pressed={isPrivate.value} onClick={() => (isPrivate.value = true)}>
              <Icon of={Lock} /> Private
            </button>
          </div>
          <p class="muted small">
            {isPrivate.value
              ? "Only members can read it, and any member can add others. Moderators see its name, and can join in plain sight."
              : "Everyone on this hub, bots too, can read and join it."}{" "}
            This cannot be changed later.
          </p>
        </div>
        <Problem text={attempt.problem.value} />
        <Buttons action="Create" />
      </form>
    </Dialog>
  );
}

export function BrowseGroups() {
  const [search, attempt] = [useSignal(""), useAttempt()];
  useEffect(() => tell("list_groups", {}), []); // member counts are not kept up to date by themselves
  const found = [...groups.value.values()].filter(
    (group) =>
      !group.direct &&
      `${group.id} ${group.name} ${group.description}`.toLowerCase().includes(search.value.trim().toLowerCase()),
  );
  return (
    <Dialog title="Browse groups">
      <div class="stack">
        <input
          type="search"
          aria-label="Search groups"
          placeholder="Search"
          onInput={(event) => (search.value = event.currentTarget.value)}
        />
        <Problem text={attempt.problem.value} />
        <ul class="group-list">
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
        {found.length > LISTED && (
          <p class="muted">Search to reach the other {(found.length - LISTED).toLocaleString()}.</p>
        )}
      </div>
    </Dialog>
  );
}
