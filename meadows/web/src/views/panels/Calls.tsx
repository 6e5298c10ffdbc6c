import { ArrowLeftRight } from "lucide";
import { useEffect } from "preact/hooks";
import { REMOVED_NOTE, clipped } from "../../content/text";
import { duration, preciseTime } from "../../content/time";
import { online } from "../../hub";
import { type Message, authorOf } from "../../protocol";
import { type Call, calls, isOffered, watchCalls } from "../../state/calls";
import { placeName } from "../../state/directory";
import { Icon } from "../parts/Icon";

export function Calls({ groupId }: { groupId: string }) {
  useEffect(() => (online.value ? watchCalls(groupId) : undefined), [online.value, groupId]);
  if (!calls.value.length) {
    return (
      <div class="empty">
        <span class="emblem">
          <Icon of={ArrowLeftRight} />
        </span>
        <h3>Waiting for calls</h3>
        <p>When a bot calls a service in any group that you can read, the request and its response appear here.</p>
      </div>
    );
  }
  const latencies = calls.value.flatMap((call) => call.latencyMs ?? []).sort((a, b) => a - b);
  const failed = calls.value.filter((call) => call.error).length;
  return (
    <>
      <dl class="figures">
        <Figure name="Answered" value={`${latencies.length} of ${calls.value.length}`} />
        {failed > 0 && <Figure name="Failed" value={String(failed)} />}
        <Figure name="Median" value={latencies.length ? duration(latencies[latencies.length >> 1]!) : "–"} />
        <Figure name="Slowest" value={latencies.length ? duration(latencies.at(-1)!) : "–"} />
      </dl>
      <ol class="cards" aria-label="Calls">
        {calls.value.map((call) => (
          <CallCard key={call.request.id} {...call} />
        ))}
      </ol>
    </>
  );
}

function Figure({ name, value }: { name: string; value: string }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function CallCard({ request, response, service, latencyMs, error }: Call) {
  return (
    <li class="call">
      <p class="byline">
        <bdi class="strong one-line">{service}</bdi>
        <span class={error ? "latency failed" : response ? "latency" : "latency open"}>
          {latencyMs === undefined ? "no answer yet" : `${error ? "failed in " : ""}${duration(latencyMs)}`}
        </span>
      </p>
      <p class="muted small one-line">
        <bdi>{authorOf(request)}</bdi> {response && "→"} <bdi>{response && authorOf(response)}</bdi> ·{" "}
        {placeName(request.group_id)} · {preciseTime(request.timestamp)}
      </p>
      <dl class="pairs payload">
        <dt>request</dt>
        <dd>{payloadOf(request)}</dd>
        {response && <dt>{error ? clipped(error, 40) : "response"}</dt>}
        {response && <dd>{payloadOf(response)}</dd>}
      </dl>
      {!response && !isOffered(service) && <p class="caution">No connected bot says that it offers this service.</p>}
    </li>
  );
}

const payloadOf = (message: Message) => (message.removed ? REMOVED_NOTE : clipped(message.content, 300));
