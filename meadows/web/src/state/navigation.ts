// Where the user is. The URL's fragment holds the group, so that links and the Back button work.
import { signal } from "@preact/signals";
import { pageUrl } from "../hub";
import { GENERAL } from "../protocol";

type Panel = { kind: "members" | "inspector" | "people" | "search" | "labels" } | { kind: "trace"; messageId: string };

const wide = matchMedia("(min-width: 1200px)");
const fragment = () => new URLSearchParams(location.hash.slice(1));
const placeInUrl = () => ({ groupId: fragment().get("group") || GENERAL, messageId: fragment().get("message") });

export const place = signal(placeInUrl());
export const panel = signal<Panel | null>(wide.matches ? { kind: "members" } : null);
export const drawerOpen = signal(false);

export function linkTo(groupId: string, messageId?: string): string {
  return `${pageUrl}#${new URLSearchParams({ group: groupId, ...(messageId && { message: messageId }) })}`;
}

export function go(groupId: string, messageId?: string): void {
  const link = linkTo(groupId, messageId);
  if (link !== location.href) history.pushState(null, "", link);
  arrive();
}

/** The handler for a click on a link to this place. It also works where the address would not change. */
export const onLinkClick =
  (groupId: string, messageId?: string) =>
  (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(groupId, messageId);
  };

/** Takes the message out of the address, or a reload would go back to it. */
export function forgetLinkedMessage(): void {
  if (!place.peek().messageId) return;
  history.replaceState(null, "", linkTo(place.peek().groupId));
  place.value = placeInUrl();
}

/** A panel that covers the chat gives way when the user turns to the chat. */
export function uncoverChat(): void {
  drawerOpen.value = false;
  if (matchMedia("(max-width: 1000px)").matches) panel.value = null;
}

/** Takes the token out of the address bar, so that copying the address does not give it away. */
export function takeLinkToken(): string | null {
  const rest = fragment();
  const token = rest.get("token");
  rest.delete("token");
  if (token !== null) history.replaceState(null, "", rest.size ? `#${rest}` : location.pathname);
  return token;
}

function arrive(): void {
  const next = placeInUrl();
  if (next.groupId !== place.value.groupId && panel.value?.kind === "trace") panel.value = null;
  place.value = next;
  uncoverChat();
}

addEventListener("hashchange", () => (fragment().has("token") ? location.reload() : arrive()));
