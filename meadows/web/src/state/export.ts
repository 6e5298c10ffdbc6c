// A form's answers as a table.
import { saveCsv } from "../content/sheets";
import { valueText } from "../content/text";
import * as hub from "../hub";
import { type Message, answersIn, authorOf, handleOf } from "../protocol";

export async function exportAnswers(form: Message): Promise<void> {
  const answers: Message[] = [];
  let after: number | undefined;
  do {
    const page = await hub.read("fetch_answers", { message_id: form.id, after });
    answers.push(...page.messages.flatMap((record) => (record.event || record.removed ? [] : [record])));
    after = page.next;
  } while (after !== undefined);
  const names = [...new Set(answers.flatMap((answer) => Object.keys(answersIn(answer))))];
  const rows = answers.map((answer) => {
    const given = new Map(Object.entries(answersIn(answer)));
    const cells = names.map((name) => valueText(given.get(name) ?? ""));
    return [answer.timestamp, authorOf(answer), handleOf(answer.user_id), ...cells];
  });
  saveCsv(`answers-${form.id}.csv`, [["Time", "Name", "Handle", ...names], ...rows]);
}
