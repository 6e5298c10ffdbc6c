// Who is signed in. The browser keeps one token for new tabs, and each tab keeps its own.
import { signal } from "@preact/signals";
import * as hub from "../hub";
import { type Identity, isBot } from "../protocol";
import { recall, remember } from "./storage";

export const me = signal<Identity | null>(null);
export const signingIn = signal(false);
export const signInProblem = signal("");
/** A link for someone other than the person signed in. It waits for consent: anyone can post a link. */
export const offer = signal<{ token: string; offered: string; current: string } | null>(null);

let token = "";

export const may = (permission: string): boolean => me.value?.permissions.includes(permission) ?? false;

const storedToken = () => recall<string>("token", "sessionStorage") ?? recall<string>("token");

export function start(linkToken: string | null): void {
  const stored = storedToken();
  const [offered, current] = [subjectOf(linkToken), subjectOf(stored)];
  if (linkToken && offered && current && offered !== current) offer.value = { token: linkToken, offered, current };
  else if (linkToken && (offered || !stored)) signIn(linkToken);
  else if (stored) signIn(stored);
}

export function answerOffer(accepted: boolean): void {
  const chosen = accepted ? offer.value?.token : storedToken();
  offer.value = null;
  if (chosen) signIn(chosen);
}

/** Takes a token or a whole sign-in link, as pasted. */
export function signIn(pasted: string): void {
  token = pasted.replace(/^.*#token=/s, "").replace(/[\s"']/g, "");
  const subject = subjectOf(token);
  if (!subject) signInProblem.value = "That is not a whole token. Paste all of it, or the link that holds it.";
  else if (isBot(subject))
    signInProblem.value = "That token is a bot's. Give it to the bot, and sign in with a person's.";
  else {
    signInProblem.value = "";
    signingIn.value = true;
    hub.connect(token);
  }
}

export function signOut(): void {
  forget((stored) => subjectOf(stored) === subjectOf(token));
  restart();
}

function forget(matches: (stored: string | null) => boolean): void {
  for (const area of ["localStorage", "sessionStorage"] as const) {
    if (matches(recall("token", area))) remember("token", null, area);
  }
}

/** Reloading leaves nothing of one person's state for the next. */
function restart(problem = ""): void {
  hub.disconnect();
  remember("sign-in-problem", problem, "sessionStorage");
  location.reload();
}

/** What ended the last session of this tab, if that is why the page has loaded. */
export function takeFarewell(): string | null {
  const problem = recall<string>("sign-in-problem", "sessionStorage");
  remember("sign-in-problem", null, "sessionStorage");
  return problem;
}

function subjectOf(candidate: string | null): string | null {
  try {
    const base64 = candidate!.split(".")[1]!.replaceAll("-", "+").replaceAll("_", "/");
    const { sub } = JSON.parse(new TextDecoder().decode(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))));
    return typeof sub === "string" ? sub : null;
  } catch {
    return null;
  }
}

hub.on("authenticated", (identity) => {
  if (!me.value) {
    remember("token", token, "sessionStorage");
    const usual = subjectOf(recall("token"));
    if (!usual || usual === identity.user_id) remember("token", token);
  }
  me.value = identity;
  signingIn.value = false;
});

hub.on("auth_error", ({ code, error }) => {
  if (code === "auth_timeout") return;
  forget((stored) => stored === token);
  if (me.value) return restart(error);
  hub.disconnect();
  signingIn.value = false;
  signInProblem.value = error;
});
