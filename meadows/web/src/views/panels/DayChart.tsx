import { utcDay } from "../../content/time";

const DAYS = 60;
const DAY_MS = 86_400_000;
const HEIGHT = 30;

/** Draws a bar for each of sixty UTC days. They end today, or on the last day of use if that is longer ago. */
export function DayChart({ days }: { days: Record<string, number> }) {
  const [now, lastUsed] = [Date.now(), Math.max(0, ...Object.keys(days).map((day) => Date.parse(day) || 0))];
  const end = now - lastUsed < DAYS * DAY_MS ? now : lastUsed;
  const shown = Array.from({ length: DAYS }, (_, at) => new Date(end - (DAYS - 1 - at) * DAY_MS).toISOString());
  const counts = shown.map((day) => days[day.slice(0, 10)] ?? 0);
  const [most, first, last] = [Math.max(...counts), utcDay(shown[0]!), utcDay(shown.at(-1)!)];
  return (
    <figure class="day-chart">
      <svg
        viewBox={`0 0 ${DAYS} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`Used on ${counts.filter(Boolean).length} of the days from ${first} to ${last}`}
      >
        {counts.map((count, at) => {
          const height = Math.max(2, (HEIGHT * count) / most);
          return (
            count > 0 && (
              <rect x={at + 0.1} y={HEIGHT - height} width={0.8} height={height}>
                <title>{`${utcDay(shown[at]!)}: ${count.toLocaleString()}`}</title>
              </rect>
            )
          );
        })}
      </svg>
      <figcaption>
        <span>{first}</span> <span>up to {most.toLocaleString()} a day</span> <span>{last}</span>
      </figcaption>
    </figure>
  );
}
