import { clipped, valueText } from "../../content/text";
import type { Fields } from "../../protocol";

const FIELDS_SHOWN = 100;

export function Pairs({ fields }: { fields: Fields }) {
  const pairs = Object.entries(fields);
  return (
    <dl class="pairs">
      {pairs.slice(0, FIELDS_SHOWN).map(([name, value]) => (
        <>
          <dt>{clipped(name, 100)}</dt>
          <dd>{clipped(valueText(value), 5_000)}</dd>
        </>
      ))}
      {pairs.length > FIELDS_SHOWN && <dt>and {pairs.length - FIELDS_SHOWN} more</dt>}
    </dl>
  );
}
