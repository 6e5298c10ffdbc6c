// Who has put which label on a message, and whether it still stands.
import { type Label, type LogRecord, labelKey, labelsOn } from "../protocol";

export interface AppliedLabel extends Label {
  appliedBy: string;
  superseded?: boolean;
}

/** Two identities can apply the same label, and it stands until both are superseded. */
export const applicationKey = (appliedBy: string, label: Label): string => `${labelKey(label)} ${appliedBy}`;

export const distinctLabels = <Each extends Label>(labels: Each[]): Each[] =>
  [...Map.groupBy(labels, labelKey).values()].map(([first]) => first!);

/** Gives a function that lists the labels which a record applied, marking those that one of `records` supersedes. */
export function labelsAmong(records: LogRecord[]): (record: LogRecord) => AppliedLabel[] {
  const superseded = new Set(
    records.flatMap((record) =>
      record.event === "labels_superseded"
        ? record.labels.map((label) => record.target_msg_id + applicationKey(label.applied_by, label))
        : [],
    ),
  );
  const marked = (labels: Label[], messageId: string, appliedBy: string) =>
    labels.map((label) => ({
      ...label,
      appliedBy,
      superseded: superseded.has(messageId + applicationKey(appliedBy, label)),
    }));
  return (record) => {
    if (record.event === "label_assigned") return marked(record.labels, record.target_msg_id, record.applied_by);
    return record.event ? [] : marked(labelsOn(record), record.id, record.user_id);
  };
}
