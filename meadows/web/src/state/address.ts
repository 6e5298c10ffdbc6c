// How others reach the hub, and how its operator runs commands beside it.
import { signal } from "@preact/signals";
import { pageUrl } from "../hub";
import { recall, remember } from "./storage";

export const onLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

/** A page that was opened on loopback cannot know the address that others use, so the user can type it. */
export const address = signal((onLoopback && recall<string>("address")) || pageUrl);
export const setAddress = (written: string): void => remember("address", (address.value = written));
export const baseUrl = (): string => address.value.trim().replace(/\/+$/, "");

/** This command runs `meadows` in the hub's folder. After `make run`, the bare name is not on PATH. */
export const program = document.querySelector<HTMLMetaElement>('meta[name="program"]')!.content;

const quotedForShell = (text: string) => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** The file is named as `meadows bot new` names it. The bot's name in the hub comes from the token. */
export function botCommand(handle: string, token: string): string {
  const name = /^[A-Za-z]([\w-]{0,62}\w)?$/.test(handle) ? handle : "my";
  const file = `${name.toLowerCase().replaceAll("-", "_").replace(/_bot$/, "")}_bot.py`;
  const meadows = onLoopback && `${baseUrl()}/` === pageUrl ? program : "meadows";
  const variables = `MEADOWS_SERVER_URL=${quotedForShell(baseUrl())} MEADOWS_JWT_TOKEN=${token}`;
  return `${meadows} bot new ${name}; ${variables} ${meadows} bot run ${file}`;
}
