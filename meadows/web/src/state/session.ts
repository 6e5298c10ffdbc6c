// Who is signed in. The browser keeps one token, which the hub has accepted, and every tab follows it.
import { batch, signal } from "@preact/signals";
import { type Claims, claimsOf } from "../content/tokens";
import * as hub from "../hub";
import { type Identity, isBot } from "../protocol";
import { notice } from "./notice";
import { forgetPerson, recall, remember } from "./storage";

const FAULTS_OF_A_TOKEN = ["invalid_token", "token_expired", "token_revoked", "name_taken"];

/** What a tab tells itself across the reload that ends a session. */
interface Handover {
  link?: string;
  agreed?: boolean;
  problem?: string;
}

export const me = signal<Identity | null>(null);
export const signingIn = signal(false);
export const signInProblem = signal("");
/** A link for someone other than the person signed in. It waits for consent: anyone can post a link. */
export const offer = signal<(Claims & { token: string }) | null>(null);

/** The browser's token, as this tab last saw it. */
let stored = recall<string>("token");
/** The first of these tokens is in use or being tried. If the hub refuses it, the next is tried. */
let candidates: string[] = [];

export const may = (permission: string): boolean => me.value?.permissions.includes(permission) ?? false;
export const isMe = (userId: string | null): boolean => userId === me.peek()?.user_id;

export function start(linkToken: string | null): void {
  const handover = recall<Handover>("handover", "sessionStorage") ?? {};
  remember("handover", null, "sessionStorage");
  if (!stored) signInProblem.value = handover.problem ?? "";
  const link = linkToken ?? handover.link;
  const [offered, current] = [link ? personIn(link) : null, claimsOf(stored)];
  if (!link || !offered) return tryInTurn([stored]);
  const isOther = !!current && offered.user_id !== current.user_id && !handover.agreed;
  if (isOther) offer.value = { ...offered, token: link };
  const isOlder = offered.user_id === current?.user_id && offered.issuedAt < current.issuedAt;
  tryInTurn(isOther || isOlder ? [stored, link] : [link, stored]);
}

export function decideOnOffer(accepted: boolean): void {
  if (accepted) reloadWith({ link: offer.value!.token, agreed: true });
  else offer.value = null;
}

/** Takes a token or a whole sign-in link, as pasted. */
export function signIn(pasted: string): void {
  const token = pasted.replace(/^.*#token=|&.*$|[\s"']/gs, "");
  signInProblem.value = "";
  if (personIn(token)) tryInTurn([token]);
}

export function signOut(): void {
  remember("token", null);
  endSession();
}

function personIn(token: string): Claims | null {
  const claims = claimsOf(token);
  if (claims && !isBot(claims.user_id)) return claims;
  signInProblem.value = claims
    ? "That token is a bot's. Give it to the bot, and sign in with a person's."
    : "That is not a whole token. Paste all of it, or the link that holds it.";
  return null;
}

function tryInTurn(tokens: (string | null)[]): void {
  candidates = [...new Set(tokens)].filter((token) => token !== null);
  signingIn.value = candidates.length > 0;
  if (candidates[0]) hub.connect(candidates[0]);
  else hub.disconnect();
}

/** Reloading leaves nothing of one person's state for the next. */
function reloadWith(handover: Handover): void {
  hub.disconnect();
  removeEventListener("storage", followOtherTabs);
  remember("handover", handover, "sessionStorage");
  location.reload();
}

/** The address is cleared too, since it may name a private group. */
function endSession(): void {
  forgetPerson(me.peek()?.user_id);
  if (me.peek()) history.replaceState(null, "", location.pathname);
  reloadWith({ link: offer.peek()?.token });
}

/** Does as another tab has done: signs out, changes person, or takes a newer token. */
function followOtherTabs(): void {
  const now = recall<string>("token");
  if (now === stored || signingIn.peek()) return;
  stored = now;
  if (!now || !isMe(claimsOf(now)?.user_id ?? null)) return endSession();
  candidates = [now];
  hub.connect(now);
}

addEventListener("storage", followOtherTabs);
// A tab that was frozen, or kept for the Back button, has had no storage events.
addEventListener("pageshow", followOtherTabs);
document.addEventListener("visibilitychange", () => document.hidden || followOtherTabs());

hub.on("authenticated", (identity) => {
  if (signingIn.peek() && candidates[0] !== stored) {
    remember("token", candidates[0]);
    stored = recall("token");
  }
  if (signInProblem.peek()) notice.value = `That link did not work, so you are still signed in. ${signInProblem}`;
  batch(() => {
    if (offer.value?.user_id === identity.user_id) offer.value = null;
    [me.value, signingIn.value, signInProblem.value] = [identity, false, ""];
  });
  followOtherTabs();
});

hub.on("auth_error", ({ code, error }) => {
  if (code === "too_many_connections") {
    // Connecting again would end another tab's connection, and that tab would then do the same.
    hub.disconnect();
    notice.value = `${error} Reload this tab to use it again.`;
  }
  if (!FAULTS_OF_A_TOKEN.includes(code)) return;
  const [refused, ...others] = candidates;
  const wasStored = refused === stored;
  if (refused === recall("token")) remember("token", (stored = null));
  if (me.value) return reloadWith({ problem: error, link: offer.peek()?.token });
  if (!wasStored || !others.length) signInProblem.value ||= error;
  tryInTurn(others);
  followOtherTabs();
});
