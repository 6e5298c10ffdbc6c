import { useSignal } from "@preact/signals";
import { ArrowRight } from "lucide";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { plural } from "../../content/text";
import { type Search, find, latestSearch } from "../../state/search";
import { touchOnly } from "../focus";
import { onSubmit } from "../parts/forms";
import { Icon } from "../parts/Icon";
import { Caution, Problem } from "../parts/warnings";
import { Hits } from "./Hits";

const QUERY_CHARS = 1_000;
const HINTS = {
  '"disk full"': "These words in this order",
  "post*": "Words that begin so",
  "in:general": "In that group",
  "from:ada": "By that person or bot",
  "label:urgent": "With that label",
  "after:7d": "In the last seven days",
  "before:2027-01-31": "Before that day",
  "-label:resolved": "A minus turns any of them round",
};

export function SearchPanel() {
  const search = latestSearch.value;
  const [box, typed] = [useRef<HTMLInputElement>(null), useSignal("")];
  useLayoutEffect(() => void (typed.value = search?.question.query ?? ""), [search]);
  // On a phone, the keyboard would cover the hits.
  useEffect(() => void (!(search && touchOnly.matches) && box.current!.focus()), []);
  return (
    <div class="stack">
      <form class="side-by-side" role="search" onSubmit={onSubmit(() => find({ query: typed.value }))}>
        <input
          ref={box}
          type="search"
          aria-label="Search messages"
          placeholder="Words, label:NAME, from:NAME"
          autocapitalize="none"
          autocomplete="off"
          maxLength={QUERY_CHARS}
          value={typed.value}
          onInput={(event) => (typed.value = event.currentTarget.value)}
        />
        <button class="button primary square" aria-label="Find" title="Find">
          <Icon of={ArrowRight} />
        </button>
      </form>
      {search && <Results search={search} />}
      {!search?.hits.value.length && !search?.busy.value && (
        <dl class="pairs hints">
          {Object.entries(HINTS).map(([written, meaning]) => (
            <>
              <dt>
                <code>{written}</code>
              </dt>
              <dd>{meaning}</dd>
            </>
          ))}
        </dl>
      )}
    </div>
  );
}

function Results({ search }: { search: Search }) {
  const [end, count] = [search.end.value, search.hits.value.length];
  const hasMore = !!end && end.next !== null;
  const found = count ? `${hasMore ? "The newest " : ""}${plural(count, "message")}` : "No message matches.";
  return (
    <>
      {(search.busy.value || end) && (
        <p class="strong" role="status">
          {search.busy.value && !count ? "Searching…" : found}
        </p>
      )}
      {end?.isComplete === false && (
        <Caution>The hub is still indexing its history, so some may be missing. Search again in a while.</Caution>
      )}
      <Hits search={search} label="Hits" />
      <Problem text={search.problem.value} />
      {hasMore && (
        <button class="button" aria-busy={search.busy.value} onClick={() => search.findMore()}>
          Find older
        </button>
      )}
    </>
  );
}
