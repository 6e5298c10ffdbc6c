import { useSignal } from "@preact/signals";
import {
  ArrowDownLeft,
  ArrowUpRight,
  ClipboardCheck,
  ClipboardList,
  ClipboardX,
  type IconNode,
  MessageSquare,
  Pencil,
  Reply,
  Smile,
  Tag,
  Trash2,
} from "lucide";
import { useEffect } from "preact/hooks";
import { fullName } from "../../content/names";
import { REMOVED_NOTE, clipped } from "../../content/text";
import { duration, millisecondsBetween, preciseTime } from "../../content/time";
import {
  type LogRecord,
  type Message,
  answersIn,
  isAddressed,
  isChat,
  isFormLabel,
  labelsOn,
  senderOf,
} from "../../protocol";
import { otherReadersOf } from "../../state/audience";
import { type AppliedLabel, distinctLabels, labelsAmong } from "../../state/labelling";
import { reportFailure } from "../../state/notice";
import { nameOf } from "../../state/people";
import { type Step, type TraceRecords, treeOf, watchTrace } from "../../state/trace";
import { PrivateNote } from "../parts/audience";
import { Icon } from "../parts/Icon";
import { Labels } from "../parts/Labels";
import { MessageLink } from "../parts/MessageLink";
import { Pairs } from "../parts/Pairs";
import { Problem } from "../parts/warnings";

const STEPS_SHOWN = 300;
const INDENTED_LEVELS = 5;

interface Context {
  subject: LogRecord;
  groupId: string;
  labelsOf: (record: LogRecord) => AppliedLabel[];
}

export function Trace({ groupId, messageId }: { groupId: string; messageId: string }) {
  const [trace, problem] = [useSignal<TraceRecords | null>(null), useSignal("")];
  const fail = (failure: unknown) => ((trace.value = null), reportFailure(failure, problem));
  useEffect(() => watchTrace(groupId, messageId, (found) => (trace.value = found), fail), []);
  if (!trace.value) return <Problem text={problem.value} />;
  const { records, hasMore } = trace.value;
  const subject = records.find((record) => !record.event && record.id === messageId) ?? records[0]!;
  const context = { subject, groupId, labelsOf: labelsAmong(records) };
  return (
    <>
      <Steps steps={treeOf(records.slice(0, STEPS_SHOWN))} context={context} level={0} />
      {records.at(-1) === subject && (
        <p class="muted small hint">
          Nothing has followed from this yet. Labels, replies, calls and form answers appear here as they happen.
        </p>
      )}
      {(hasMore || records.length > STEPS_SHOWN) && (
        <p class="muted small hint">The trace goes on. These are its first steps.</p>
      )}
    </>
  );
}

function Steps({ steps, context, level }: { steps: Step[]; context: Context; level: number }) {
  const { subject, groupId, labelsOf } = context;
  return (
    <ol class={level && level <= INDENTED_LEVELS ? "steps nested" : "steps"}>
      {steps.map(({ record, followers }) => {
        const [icon, who, what] = describe(record);
        const afterMs = millisecondsBetween(subject.timestamp, record.timestamp);
        return (
          <li key={`${record.seq} ${record.timestamp}`}>
            <div class={record === subject ? "step subject" : "step"} data-kind={record.event ?? record.type}>
              <span class="step-icon">
                <Icon of={icon} />
              </span>
              <div class="step-body">
                <p class="byline">
                  <span class="one-line">
                    <bdi class="strong">{who}</bdi> {what}
                  </span>
                  {isChat(record) && record.group_id !== groupId && <MessageLink message={record} />}
                  <span class="when" title={`Record ${record.seq}`}>
                    {record !== subject && afterMs >= 0 ? `+${duration(afterMs)}` : preciseTime(record.timestamp)}
                  </span>
                </p>
                {record.event === "label_assigned" && <Labels labels={labelsOf(record)} />}
                {record.event === "labels_superseded" && (
                  <Labels labels={distinctLabels(record.labels).map((label) => ({ ...label, superseded: true }))} />
                )}
                {record.event === "form_result" && record.errors && <Pairs fields={record.errors} />}
                {!record.event && record.type !== "reaction" && (
                  <MessageBody message={record} labels={labelsOf(record)} />
                )}
              </div>
            </div>
            {followers.length > 0 && <Steps steps={followers} context={context} level={level + 1} />}
          </li>
        );
      })}
    </ol>
  );
}

function describe(record: LogRecord): [IconNode, string, string] {
  if (record.event === "label_assigned") return [Tag, nameOf(record.applied_by), "labelled it"];
  if (record.event === "labels_superseded") return [Tag, nameOf(record.superseded_by), "superseded"];
  if (record.event === "message_removed")
    return [Trash2, record.removed_by ? nameOf(record.removed_by) : "Someone", "removed it"];
  if (record.event === "message_edited") return [Pencil, nameOf(record.user_id), "edited it"];
  if (record.event === "form_closed") return [ClipboardX, nameOf(record.closed_by), "closed the form"];
  if (record.event === "form_result")
    return record.errors
      ? [ClipboardX, nameOf(record.user_id), "refused it"]
      : [ClipboardCheck, nameOf(record.user_id), "accepted it"];
  if (record.event) return [Smile, nameOf(record.user_id), `took back ${record.emoji}`];
  const who = fullName(senderOf(record));
  if (record.type === "reaction") return [Smile, who, `reacted ${record.emoji}`];
  if (record.type === "rpc_request") return [ArrowUpRight, who, "called a service"];
  if (record.type === "rpc_response") return [ArrowDownLeft, who, "responded"];
  if (record.type === "form_submission") return [ClipboardCheck, who, "answered the form"];
  if (labelsOn(record).some(isFormLabel)) return [ClipboardList, who, "sent a form"];
  return record.quoted_message ? [Reply, who, "replied"] : [MessageSquare, who, "wrote"];
}

function MessageBody({ message, labels }: { message: Message; labels: AppliedLabel[] }) {
  if (message.removed) return <p class="removed">{REMOVED_NOTE}</p>;
  return (
    <>
      {message.type === "form_submission" ? (
        <Pairs fields={answersIn(message)} />
      ) : (
        <p class={isChat(message) ? "excerpt" : "excerpt payload"}>{clipped(message.content, 600)}</p>
      )}
      {labels.length > 0 && <Labels labels={labels} address={isAddressed(message)} />}
      <PrivateNote to={otherReadersOf(message)} />
    </>
  );
}
