const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  // A log written by hand may hold any text as a time.
  return (timestamp: string) => (Number.isNaN(Date.parse(timestamp)) ? "" : format.format(new Date(timestamp)));
};

export const clockTime = formatter({ timeStyle: "short" });
export const preciseTime = formatter({ timeStyle: "medium" });
export const fullTime = formatter({ dateStyle: "full", timeStyle: "medium" });
export const utcDay = formatter({ dateStyle: "medium", timeZone: "UTC" });
const shortDate = formatter({ dateStyle: "medium" });
const fullDate = formatter({ dateStyle: "full" });

export const sameDay = (a: string | Date, b: string | Date): boolean =>
  new Date(a).toDateString() === new Date(b).toDateString();

export const shortTime = (timestamp: string): string =>
  sameDay(timestamp, new Date()) ? clockTime(timestamp) : shortDate(timestamp);

export function dayName(timestamp: string): string {
  const day = new Date();
  if (sameDay(timestamp, day)) return "Today";
  day.setDate(day.getDate() - 1);
  return sameDay(timestamp, day) ? "Yesterday" : fullDate(timestamp);
}

/** Keeps the microseconds that `Date` drops: most calls take about a millisecond. */
export function millisecondsBetween(earlier: string, later: string): number {
  const finer = (timestamp: string) => Number(`0.${/\.\d{3}(\d+)/.exec(timestamp)?.[1] ?? 0}`);
  return Date.parse(later) - Date.parse(earlier) + finer(later) - finer(earlier);
}

export function duration(ms: number): string {
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  if (ms < 1_000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1_000).toFixed(1)} s`;
  if (ms < 3_600_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} days`;
}
