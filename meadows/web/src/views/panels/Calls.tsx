import { ArrowLeftRight } from "lucide";
import { useEffect } from "preact/hooks";
import { excerpt } from "../../content/text";
import { duration, preciseTime } from "../../content/time";
import { online } from "../../hub";
import { authorOf } from "../../protocol";
import { type Call, calls, watchCalls } from "../../state/calls";
import { pageVisible } from "../../state/visibility";
import { Icon } from "../parts/Icon";

export function Calls({ groupId }: { groupId: string }) {
  const watching = online.value && pageVisible.value;
  useEffect(() => (watching ? watchCalls(groupId) : undefined), [watching, groupId]);
  const latencies = calls.value.flatMap((call) => call.latencyMs ?? []).sort((a, b) => a - b);
  return (
    <>
      {calls.value.length ? (
        <>
          <dl class="figures">
            <Figure name="Answered" value={`${latencies.length} of ${calls.value.length}`} />
            <Figure name="Median" value={latencies.length ? duration(latencies[latencies.length >> 1]!) : "–"} />
            <Figure name="Slowest" value={latencies.length ? duration(latencies.at(-1)!) : "–"} />
          </dl>
          <ol class="cards" aria-label="Calls">
            {calls.value.map((call) => (
              <CallCard key={call.request.id} {...call} />
            ))}
          </ol>
        </>
      ) : (
        <div class="empty">
          <span class="emblem">
            <Icon of={ArrowLeftRight} />
          </span>
          <h3>Waiting for calls</h3>
          <p>When a bot calls a service in any group, the request and its response appear here.</p>
        </div>
      )}
      <p class="muted small">
        While you watch, a call to an absent service waits for its time-out instead of failing at once.
      </p>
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

function CallCard({ request, response, service, latencyMs }: Call) {
  return (
    <li class="call">
      <p class="step-heading">
        <bdi class="strong one-line">{service}</bdi>
        <span class={response ? "latency" : "latency open"}>
          {latencyMs === undefined ? "no answer yet" : duration(latencyMs)}
        </span>
      </p>
      <p class="muted small one-line">
        <bdi>{authorOf(request)}</bdi> {response && "→"} <bdi>{response && authorOf(response)}</bdi> · #
        {request.group_id} · {preciseTime(request.timestamp)}
      </p>
      <dl class="pairs payload">
        <dt>request</dt>
        <dd>{excerpt(request, 300)}</dd>
        {response && <dt>response</dt>}
        {response && <dd>{excerpt(response, 300)}</dd>}
      </dl>
    </li>
  );
}
