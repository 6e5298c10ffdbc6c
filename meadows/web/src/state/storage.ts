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
    // as above
  }
}

/** Drops all that this tab holds of a person, such as drafts and unsent messages. */
export function forgetTab(): void {
  try {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith("meadows:")) sessionStorage.removeItem(key);
  } catch {
    // as above
  }
}
