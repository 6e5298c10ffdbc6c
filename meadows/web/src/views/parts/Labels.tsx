import { useSignal } from "@preact/signals";
import { Send, Tag } from "lucide";
import { clipped, valueText } from "../../content/text";
import { type Fields, type Label, identityOf } from "../../protocol";
import { Icon } from "./Icon";

const SHOWN_AT_FIRST = 12;
const FIELDS_SHOWN = 100;

interface Props {
  labels: (Label & { appliedBy?: string })[];
  /** Who applied those that do not say. */
  by?: string;
  /** They say where a request or an answer is going, and are not facts. */
  address?: boolean;
}

/** Chips, each of which opens into the label's whole identity and its metadata. */
export function Labels({ labels, by, address }: Props) {
  const [openId, limit] = [useSignal(""), useSignal(SHOWN_AT_FIRST)];
  const opened = openId.value && labels.find((label) => identityOf(label) === openId.value);
  const appliedBy = (opened && opened.appliedBy) || by;
  return (
    <div class="labels">
      <div class="chips" role="group" aria-label={address ? "Addressed to" : "Labels"}>
        {labels.slice(0, limit.value).map((label) => (
          <button
            class={address ? "chip label address" : "chip label"}
            title={`${label.origin}:${label.label}@${label.semver}`}
            aria-expanded={label === opened}
            onClick={() => (openId.value = label === opened ? "" : identityOf(label))}
          >
            <Icon of={address ? Send : Tag} />
            {address && "to"}
            <bdi class="one-line">{label.label}</bdi>
            {gist(label) && <bdi class="gist one-line">{gist(label)}</bdi>}
          </button>
        ))}
        {labels.length > limit.value && (
          <button class="chip" onClick={() => (limit.value += 100)}>
            {labels.length - limit.value} more
          </button>
        )}
      </div>
      {opened && (
        <div class="label-details">
          <code>
            <bdi>{opened.origin}</bdi>:<bdi>{opened.label}</bdi>@{opened.semver}
          </code>
          {address ? (
            <span class="muted">An address that {appliedBy} wrote. Its origin has not said this.</span>
          ) : (
            appliedBy && appliedBy !== opened.origin && <span class="muted"> applied by {appliedBy}</span>
          )}
          {opened.metadata ? <Pairs fields={opened.metadata} /> : <p class="muted">No metadata</p>}
        </div>
      )}
    </div>
  );
}

/** The first short word or, failing that, number in the metadata. */
function gist(label: Label): string {
  const fields = Object.entries(label.metadata ?? {}).filter(([key]) => key !== "request_id");
  const word = fields.find(([, value]) => typeof value === "string" && value.length <= 24);
  if (word) return String(word[1]);
  return clipped(fields.find(([, value]) => typeof value === "number")?.join(" ") ?? "", 32);
}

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
