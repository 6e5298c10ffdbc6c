// JSON in the browser's storage, which may be switched off or full. The page works without it.

type Area = "localStorage" | "sessionStorage";

export function recall<Value>(key: string, area: Area = "localStorage"): Value | null {
  try {
    return JSON.parse(window[area].getItem(`meadows:${key}`) ?? "null");
  } catch {
    return null;
  }
}

export function remember(key: string, value: unknown, area: Area = "localStorage"): void {
  try {
    if (value === null) window[area].removeItem(`meadows:${key}`);
    else window[area].setItem(`meadows:${key}`, JSON.stringify(value));
  } catch {
    // The value is then lost at the next reload, and nothing else is harmed.
  }
}

function keysWith(prefix: string, area: Area): string[] {
  try {
    const keys = Object.keys(window[area]).filter((key) => key.startsWith(`meadows:${prefix}`));
    return keys.map((key) => key.slice("meadows:".length)).sort();
  } catch {
    return [];
  }
}

/** Returns the values in the order of their keys. */
export const recallAll = <Value>(prefix: string): Value[] =>
  keysWith(prefix, "localStorage").flatMap((key) => recall<Value>(key) ?? []);

/** Begins the keys of what the browser keeps for one person. */
export const ownPrefix = (userId?: string): string => `own:${JSON.stringify(userId)}:`;

/** Drops this tab's drafts, and the person's unsent messages. */
export function forgetPerson(userId?: string): void {
  for (const key of keysWith("", "sessionStorage")) remember(key, null, "sessionStorage");
  for (const key of keysWith(ownPrefix(userId), "localStorage")) remember(key, null);
}
