// What has become of the user's answer to a form.
import { CircleAlert, CircleCheck, Hourglass, type IconNode } from "lucide";
import { online } from "../../hub";
import { type Answer, type Message, authorOf, formHandling } from "../../protocol";
import type { UnsentAnswer } from "../../state/answers";
import { Icon } from "../parts/Icon";
import { Pairs } from "../parts/Pairs";
import { BotStatus } from "./BotStatus";

/** In the first two stages the hub does not have the answer. A form that promises no result ends at `sent`. */
type Stage = "sending" | "not-sent" | "sent" | "waiting" | "accepted" | "refused";

export const errorsIn = (answer?: Answer): Record<string, string> => answer?.result?.errors ?? {};

export function stageOf(form: Message, outgoing?: UnsentAnswer): Stage | undefined {
  if (outgoing) return outgoing.refusal ? "not-sent" : "sending";
  if (!form.answer) return undefined;
  if (!form.answer.result) return formHandling(form).results ? "waiting" : "sent";
  return Object.keys(errorsIn(form.answer)).length ? "refused" : "accepted";
}

interface Props {
  form: Message;
  stage: Stage;
  /** These errors have no field to stand beside. */
  problems: string[];
  /** The names of the fields that the user never saw. */
  hidden: string[];
  reopen?: () => void;
}

export function AnswerState({ form, stage, problems, hidden, reopen }: Props) {
  const headings: Record<Stage, [IconNode, string]> = {
    sending: [Hourglass, online.value ? "Sending…" : "Not sent yet. It will go out when the hub is back."],
    "not-sent": [CircleAlert, "Not sent"],
    sent: [CircleCheck, "Sent"],
    waiting: [Hourglass, `Sent. Waiting for ${authorOf(form)}…`],
    accepted: [CircleCheck, "Accepted"],
    refused: [CircleAlert, form.closed ? "Refused" : "Refused. Correct it and send it again."],
  };
  const [icon, heading] = headings[stage];
  const { answer } = form;
  const isSettled = stage === "sent" || stage === "accepted";
  const given = Object.entries(answer?.response ?? {}).filter(
    ([name, value]) => value !== "" && !hidden.includes(name),
  );
  return (
    <div class="answer-state" data-stage={stage}>
      <p>
        <Icon of={icon} />
        <span class="strong" role="status">
          {heading}
        </span>
        {reopen && (
          <button class="link small" onClick={reopen}>
            Answer again
          </button>
        )}
      </p>
      {problems.map((text) => (
        <div class="reason" role="alert">
          {text}
        </div>
      ))}
      {isSettled && given.length > 0 && <Pairs fields={Object.fromEntries(given)} />}
      {answer && stage !== "sending" && <BotStatus key={answer.id} id={answer.id} />}
    </div>
  );
}
