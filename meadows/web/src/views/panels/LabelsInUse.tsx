// The labels that are in use, in the groups that the user can read.
import { useSignal } from "@preact/signals";
import { Tag } from "lucide";
import { useEffect, useMemo } from "preact/hooks";
import { occursIn } from "../../content/names";
import { questionFor } from "../../content/queries";
import { plural } from "../../content/text";
import { call, online } from "../../hub";
import type { LabelUse } from "../../protocol";
import { Search, find } from "../../state/search";
import { useAttempt } from "../parts/forms";
import { Icon } from "../parts/Icon";
import { Filter, Unlisted } from "../parts/lists";
import { Caution, Problem } from "../parts/warnings";
import { DayChart } from "./DayChart";
import { Hits } from "./Hits";

const LISTED = 40;
const EXAMPLES = 3;

interface Listing {
  labels: LabelUse[];
  is_complete: boolean;
}

export function LabelsInUse() {
  const [listing, filter, attempt] = [useSignal<Listing | null>(null), useSignal(""), useAttempt()];
  useEffect(() => void attempt.run(async () => (listing.value = await call<Listing>("list_labels"))), [online.value]);
  const all = listing.value?.labels.filter(({ origin }) => origin !== "meadows");
  const found = all?.filter(({ origin, label }) => occursIn([`${origin}/${label}`], filter.value));
  return (
    <div class="stack">
      <Filter label="Search labels" hint="Search by name or origin" text={filter} />
      <Problem text={attempt.problem.value} />
      {listing.value?.is_complete === false && (
        <Caution>The hub is still indexing its history, so these counts may be low.</Caution>
      )}
      {!found ? null : found.length ? (
        <ol class="cards" aria-label="Labels in use">
          {found.slice(0, LISTED).map((use) => (
            <LabelCard key={`${use.origin} ${use.label}`} use={use} />
          ))}
        </ol>
      ) : (
        <p class="muted">{all!.length ? "No label matches that." : "No bot has labelled a message yet."}</p>
      )}
      {found && <Unlisted count={found.length - LISTED} />}
    </div>
  );
}

function LabelCard({ use }: { use: LabelUse }) {
  const isOpen = useSignal(false);
  return (
    <li class="label-use">
      <p class="byline">
        <button class="chip label" title="Find all with this label" onClick={() => find(questionFor(use))}>
          <Icon of={Tag} />
          <bdi class="one-line">{use.label}</bdi>
        </button>
        <bdi class="one-line">{use.origin}</bdi>
        <span class="when">{plural(use.count, "time")}</span>
      </p>
      <DayChart days={use.days} />
      <div class="chips" role="group" aria-label="Versions">
        {Object.entries(use.versions)
          .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
          .map(([version, count]) => (
            <button class="chip" title="Find all with this version" onClick={() => find(questionFor(use, version))}>
              <span class="one-line">{version}</span> <span class="gist">{count.toLocaleString()}</span>
            </button>
          ))}
        <button class="link small" aria-expanded={isOpen.value} onClick={() => (isOpen.value = !isOpen.value)}>
          Examples
        </button>
      </div>
      {isOpen.value && <Examples use={use} />}
    </li>
  );
}

function Examples({ use }: { use: LabelUse }) {
  const search = useMemo(() => new Search(questionFor(use), EXAMPLES), []);
  useEffect(() => () => search.stop(), []);
  return (
    <>
      <Hits search={search} label="Examples" />
      <Problem text={search.problem.value} />
    </>
  );
}
