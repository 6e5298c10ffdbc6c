import { useComputed } from "@preact/signals";
import { Hourglass } from "lucide";
import { isWaiting, statuses } from "../../state/bot-status";
import { Icon } from "../parts/Icon";
import { Problem } from "../parts/warnings";

/** The `id` is read only once. A caller whose id can change must give it as the key too. */
export function BotStatus({ id }: { id: string }) {
  const all = useComputed(() => statuses.value.get(id)).value;
  return (all ?? []).map((each) =>
    isWaiting(each) ? (
      <p class="caution" role="status">
        <Icon of={Hourglass} /> <span>{each.message}</span>
      </p>
    ) : (
      <Problem text={each.message} />
    ),
  );
}
