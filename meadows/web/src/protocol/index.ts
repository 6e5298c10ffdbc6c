export * from "./frames";
export * from "./ids";
export * from "./reading";
export * from "./records";

export const GENERAL = "general";

// These limits are the hub's.
export const CONTENT_CHARS = 100_000;
export const EVENT_BYTES = 900_000;
export const FETCH_IDS = 1_000;
export const MEMBERS_LISTED = 200;
