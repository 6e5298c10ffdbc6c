import { signal } from "@preact/signals";
import { ArrowLeftRight, FlaskConical } from "lucide";
import { Segments } from "../parts/forms";
import { Calls } from "./Calls";
import { PredicateTrial } from "./PredicateTrial";

const TABS = [
  ["calls", "Live calls", ArrowLeftRight],
  ["predicate", "Try a predicate", FlaskConical],
] as const;

const tab = signal<"calls" | "predicate">("calls");

export function Inspector({ groupId }: { groupId: string }) {
  return (
    <div class="stack">
      <Segments label="Tool" options={TABS} chosen={tab} />
      {tab.value === "calls" ? <Calls groupId={groupId} /> : <PredicateTrial key={groupId} groupId={groupId} />}
    </div>
  );
}
