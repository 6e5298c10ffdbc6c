import { useSignal } from "@preact/signals";
import { ChevronDown, Send, Tag } from "lucide";
import { questionFor } from "../../content/queries";
import { clipped } from "../../content/text";
import { call } from "../../hub";
import { type Label, labelKey } from "../../protocol";
import type { AppliedLabel } from "../../state/labelling";
import { find } from "../../state/search";
import { may } from "../../state/session";
import { Confirm } from "../dialogs/Confirm";
import { Icon } from "./Icon";
import { show } from "./Overlay";
import { Pairs } from "./Pairs";

const SHOWN_AT_FIRST = 12;

type Shown = Label & Partial<AppliedLabel>;

interface Props {
  labels: Shown[];
  /** The message that they are on, if a moderator may supersede them here. */
  messageId?: string;
  /** They say where a request or an answer is going, and are not facts. */
  address?: boolean;
}

/** A click on a chip searches for its label. The arrow at its end shows the origin, version and metadata. */
export function Labels({ labels, messageId, address }: Props) {
  const [openId, limit] = [useSignal(""), useSignal(SHOWN_AT_FIRST)];
  const opened = openId.value && labels.find((label) => labelKey(label) === openId.value);
  const toggle = (label: Label) => (openId.value = label === opened ? "" : labelKey(label));
  return (
    <div class="labels">
      <div class="chips" role="group" aria-label={address ? "Addressed to" : "Labels"}>
        {labels.slice(0, limit.value).map((label) =>
          address ? (
            <button class="chip label address" aria-expanded={label === opened} onClick={() => toggle(label)}>
              <Icon of={Send} /> to <Summary label={label} />
            </button>
          ) : (
            <span key={labelKey(label)} class={label.superseded ? "split-chip superseded" : "split-chip"}>
              <button class="chip label" title="Find all with this label" onClick={() => find(questionFor(label))}>
                <Icon of={Tag} />
                <Summary label={label} />
                {label.superseded && <span class="gist">superseded</span>}
              </button>
              <button
                class="chip-end"
                aria-label={`About ${label.label}`}
                title={`${label.origin}:${label.label}@${label.semver}`}
                aria-expanded={label === opened}
                onClick={() => toggle(label)}
              >
                <Icon of={ChevronDown} />
              </button>
            </span>
          ),
        )}
        {labels.length > limit.value && (
          <button class="chip" onClick={() => (limit.value += 100)}>
            {labels.length - limit.value} more
          </button>
        )}
      </div>
      {opened && <Details label={opened} messageId={messageId} address={address} />}
    </div>
  );
}

function Summary({ label }: { label: Label }) {
  return (
    <>
      <bdi class="one-line">{label.label}</bdi>
      {gist(label) && <bdi class="gist one-line">{gist(label)}</bdi>}
    </>
  );
}

function Details({ label, messageId, address }: Omit<Props, "labels"> & { label: Shown }) {
  const { origin, label: name, semver, appliedBy, metadata } = label;
  const supersede = () => call("supersede_labels", { target_msg_id: messageId, labels: [[origin, name, semver]] });
  const confirmSuperseding = () =>
    show(
      <Confirm title="Supersede this label?" action="Supersede" work={supersede}>
        <bdi class="strong">{name}</bdi> will no longer show on this message or find it in a search, and its bot cannot
        apply this version again. The message's trace keeps the record.
      </Confirm>,
    );
  return (
    <div class="label-details">
      <code>
        <bdi>{origin}</bdi>:<bdi>{name}</bdi>@{semver}
      </code>
      {address ? (
        <span class="muted">An address that {appliedBy} wrote. Its origin has not said this.</span>
      ) : (
        appliedBy && appliedBy !== origin && <span class="muted"> applied by {appliedBy}</span>
      )}
      {metadata ? <Pairs fields={metadata} /> : <p class="muted">No metadata</p>}
      {messageId && may("moderate") && origin !== "meadows" && (
        <button class="button compact" onClick={confirmSuperseding}>
          Supersede
        </button>
      )}
    </div>
  );
}

/** Picks the first short text in the metadata, or else the first number. */
function gist(label: Label): string {
  const fields = Object.entries(label.metadata ?? {}).filter(([key]) => key !== "request_id");
  const word = fields.find(([, value]) => typeof value === "string" && value.length <= 24);
  if (word) return String(word[1]);
  return clipped(fields.find(([, value]) => typeof value === "number")?.join(" ") ?? "", 32);
}
