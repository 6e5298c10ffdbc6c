// Lists that come from a spreadsheet, and tables that go to one.

/** Matches `1.`, `1)`, `(1)` or a column of numbers. A bare number is kept, since it may begin a name. */
const NUMBERING = /^\(?\p{Nd}+(?:[.)．、](?!\p{Nd})|\t)/u;
/** Word pastes its bullets as characters for private use. */
const BULLET = /^(?:[-–—*+]\s|[•◦‣⁃·∙●○■□▪・\p{Co}])/u;

/** Columns, such as a first and a last name, become words. Trimming also drops a byte order mark. */
export const namesIn = (pasted: string): string[] =>
  pasted
    .split(/[\r\n]/)
    .map((line) => line.trim().replace(BULLET, "").replace(NUMBERING, "").replace(/\t+/g, " ").trim())
    .filter(Boolean);

/** A spreadsheet would run `=…` as a formula, and turn `007` into a number. */
const asText = (cell: string): string => (/^(\p{L}|$)/u.test(cell) ? cell : `'${cell}`);

/** Tabs keep the columns apart when the text is pasted into a spreadsheet. */
export const tabbed = (rows: string[][]): string => rows.map((row) => row.map(asText).join("\t")).join("\n");

export function saveCsv(fileName: string, rows: string[][]): void {
  const quoted = (cell: string) => `"${asText(cell).replaceAll('"', '""')}"`;
  const lines = rows.map((row) => `${row.map(quoted).join(",")}\r\n`);
  // Without the byte order mark, Excel does not read the file as UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
