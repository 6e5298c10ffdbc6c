import { signal } from "@preact/signals";
import { ArrowLeftRight, FlaskConical } from "lucide";
import { Icon } from "../parts/Icon";
import { Calls } from "./Calls";
import { PredicateTrial } from "./PredicateTrial";

const tab = signal<"calls" | "predicate">("calls");

export function Inspector({ groupId }: { groupId: string }) {
  return (
    <div class="stack">
      <div class="segments" role="group" aria-label="Tool">
        <button aria-pressed={tab.value === "calls"} onClick={() => (tab.value = "calls")}>
          <Icon of={ArrowLeftRight} /> Live calls
        </button>
        <button aria-pressed={tab.value === "predicate"} onClick={() => (tab.value = "predicate")}>
          <Icon of={FlaskConical} /> Try a predicate
        </button>
      </div>
      {tab.value === "calls" ? <Calls groupId={groupId} /> : <PredicateTrial key={groupId} groupId={groupId} />}
    </div>
  );
}
