import { type Person, handleOf } from "../protocol";

export interface Claims extends Person {
  issuedAt: number;
}

/** What a token says of itself. Only the hub can tell whether that is true. */
export function claimsOf(token: string | null): Claims | null {
  try {
    const base64 = token!.split(".")[1]!.replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    const { sub, username, iat } = JSON.parse(new TextDecoder().decode(bytes));
    if (typeof sub !== "string") return null;
    return { user_id: sub, username: typeof username === "string" ? username : handleOf(sub), issuedAt: Number(iat) };
  } catch {
    return null;
  }
}
