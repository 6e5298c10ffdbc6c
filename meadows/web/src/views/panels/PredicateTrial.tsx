import { signal, useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { inWords } from "../../content/names";
import { unknownFields } from "../../content/predicates";
import { REMOVED_NOTE, clipped, plural } from "../../content/text";
import { fullTime, preciseTime } from "../../content/time";
import { reasonOf } from "../../hub";
import { authorOf, isChat } from "../../protocol";
import { go } from "../../state/navigation";
import { watchRemovals } from "../../state/removals";
import { type Match, type TrialResult, seqBeforeLast, tryPredicate, withoutText } from "../../state/trial";
import { Field, onSubmit, useAttempt } from "../parts/forms";
import { Labels } from "../parts/Labels";
import { Caution, Problem } from "../parts/warnings";

const EXAMPLES = {
  "By bots": '{"regex_match": [{"var": "origin"}, "^bot-"]}',
  "Low scores": '{"<": [{"var": "metadata.score"}, 0]}',
  Calls:
    '{"and": [\n  {"regex_match": [{"var": "label"}, "^service:"]},\n  {"semver_match": ["^1.0.0", {"var": "semver"}]}\n]}',
  Everything: "{}",
};

const written = signal(EXAMPLES["By bots"]);

export function PredicateTrial({ groupId }: { groupId: string }) {
  const [outcome, attempt] = [useSignal<TrialResult | null>(null), useAttempt()];
  const stop = useRef(new AbortController());
  useEffect(() => () => stop.current.abort(), []);
  useEffect(() => watchRemovals(() => outcome.value?.matches.flatMap((match) => match.message ?? []) ?? [], drop), []);

  function drop(messageId: string) {
    const matches = outcome.value!.matches.map((each) => (each.message?.id === messageId ? withoutText(each) : each));
    outcome.value = { ...outcome.value!, matches };
  }

  /** What was found for one predicate, or is still being found, says nothing of another. */
  function edit(text: string) {
    stop.current.abort();
    [written.value, outcome.value, attempt.problem.value] = [text, null, ""];
  }

  const search = (startAfter: () => Promise<number>) =>
    attempt.run(async () => {
      const { signal: stopped } = (stop.current = new AbortController());
      try {
        const found = await tryPredicate(groupId, parsed(written.value), await startAfter(), stopped);
        if (stopped.aborted) return;
        outcome.value = { ...found, matches: [...(outcome.value?.matches ?? []), ...found.matches] };
      } catch (problem) {
        if (!stopped.aborted) throw problem;
      }
    });

  function begin(records: number) {
    outcome.value = null;
    return search(() => seqBeforeLast(records, groupId));
  }

  const [shown, unknownPaths] = [outcome.value, unknownFields(written.value)];
  const hasMore = shown !== null && shown.resumeAfter !== null;
  return (
    <>
      <form class="stack" onSubmit={onSubmit((field) => begin(Number(field("records"))))}>
        <Field label="Predicate" hint="JSON Logic over origin, label, semver and metadata, as in a bot's subscription.">
          <textarea
            class="code"
            rows={5}
            spellcheck={false}
            autocapitalize="none"
            value={written.value}
            onInput={(event) => edit(event.currentTarget.value)}
          />
        </Field>
        {unknownPaths.length > 0 && (
          <Caution>
            A label has no {inWords(unknownPaths.map((path) => `“${clipped(path, 60)}”`))}, so that is always null. A
            predicate reads only origin, label, semver and metadata.NAME, and never the message.
          </Caution>
        )}
        <div class="chips" role="group" aria-label="Examples">
          {Object.entries(EXAMPLES).map(([name, predicate]) => (
            <button type="button" class="chip" onClick={() => edit(predicate)}>
              {name}
            </button>
          ))}
        </div>
        <div class="side-by-side">
          <select name="records" aria-label="How much history">
            <option value="1000">The last 1,000 records</option>
            <option value="100000">The last 100,000 records</option>
            <option value="Infinity">All of this group's history</option>
          </select>
          {attempt.busy.value ? (
            <button key="stop" type="button" class="button" onClick={() => stop.current.abort()}>
              Stop
            </button>
          ) : (
            <button class="button primary">Try it</button>
          )}
        </div>
        <Problem text={attempt.problem.value} />
      </form>
      {shown && (
        <>
          <p class="strong" role="status">
            {hasMore && "The first "}
            {plural(shown.matches.length, "match", "matches")}
          </p>
          <ol class="cards" aria-label="Matches">
            {shown.matches.map((match) => (
              <MatchCard key={match.seq} {...match} />
            ))}
          </ol>
          {hasMore && (
            <button class="button" onClick={() => search(async () => shown.resumeAfter!)}>
              Find more
            </button>
          )}
        </>
      )}
    </>
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (problem) {
    throw new Error(`That is not JSON, which needs double quotes and lower-case true. ${reasonOf(problem)}`);
  }
}

function MatchCard({ message, labels, seq, address }: Match) {
  return (
    <li>
      {message ? (
        <>
          <p class="byline">
            <bdi class="strong one-line">{authorOf(message)}</bdi>
            {!isChat(message) && <span class="badge">{(message as { type: string }).type.replace("_", " ")}</span>}
            <span class="when" title={fullTime(message.timestamp)}>
              {preciseTime(message.timestamp)}
            </span>
            {isChat(message) && (
              <button class="link small" onClick={() => go(message.group_id, message.id)}>
                Show
              </button>
            )}
          </p>
          {message.removed ? (
            <p class="removed">{REMOVED_NOTE}</p>
          ) : (
            <p class="excerpt">{clipped(message.content, 300)}</p>
          )}
        </>
      ) : (
        <p class="muted">Record {seq}</p>
      )}
      <Labels labels={labels} address={address} />
    </li>
  );
}
