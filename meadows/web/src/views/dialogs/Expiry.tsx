import { useSignal } from "@preact/signals";
import { may } from "../../state/session";
import { Field } from "../parts/forms";

const EXPIRIES = { "3h": "3 hours", "1w": "1 week", "30d": "30 days", "1y": "1 year" };

export function Expiry({ isForBot }: { isForBot: boolean }) {
  const chosen = useSignal(isForBot ? "1y" : "30d");
  return (
    <Field label="Valid for" hint={may("moderate") ? undefined : "It ends sooner if your own access does."}>
      <select name="expiry" value={chosen.value} onChange={(event) => (chosen.value = event.currentTarget.value)}>
        {Object.entries(EXPIRIES).map(([value, title]) => (
          <option value={value}>{title}</option>
        ))}
      </select>
    </Field>
  );
}
