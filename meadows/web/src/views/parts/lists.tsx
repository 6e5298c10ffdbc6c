// What the lists of people, groups and labels share.
import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import type { Person } from "../../protocol";
import { Avatar } from "./Avatar";
import { Name } from "./Name";

export function Filter({ label, hint = "Search", text }: { label: string; hint?: string; text: Signal<string> }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={hint}
      autocapitalize="none"
      value={text.value}
      onInput={(event) => (text.value = event.currentTarget.value)}
    />
  );
}

/** Says how many of those that the filter lets through are too far down to be listed. */
export function Unlisted({ count }: { count: number }) {
  return count > 0 && <p class="muted small">Search to reach the other {count.toLocaleString()}.</p>;
}

export function Section({ title, count, children }: { title: string; count: number; children: ComponentChildren }) {
  if (!count) return null;
  return (
    <section aria-label={title}>
      <h3>
        {title} <span>{count}</span>
      </h3>
      {children}
    </section>
  );
}

interface PersonItemProps {
  person: Person;
  online?: boolean;
  detail: ComponentChildren;
  badge?: string;
  opens?: "dialog";
  onChoose: (button: HTMLElement) => void;
}

export function PersonItem({ person, online, detail, badge, opens, onChoose }: PersonItemProps) {
  return (
    <li>
      <button type="button" class="member" aria-haspopup={opens} onClick={(event) => onChoose(event.currentTarget)}>
        <Avatar userId={person.user_id} online={online} />
        <span class="two-lines">
          <Name of={person} />
          <bdi>{detail}</bdi>
        </span>
        {badge && <span class="badge">{badge}</span>}
      </button>
    </li>
  );
}
