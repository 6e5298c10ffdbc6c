// Who can see what, in words.
import { fullName, inWords } from "../content/names";
import { plural } from "../content/text";
import { type Group, MEMBERS_LISTED, type Message, formHandling, isBot, senderOf } from "../protocol";
import { groups, members, otherIn } from "./directory";
import { nameOf } from "./people";
import { isMe } from "./session";

/** Besides the user, who can see a private message. */
export const otherReadersOf = (message: Pick<Message, "user_id" | "to">): string[] | undefined =>
  message.to && [...new Set([message.user_id, ...message.to])].filter((userId) => !isMe(userId));

export const youAnd = (others: string[]): string => inWords(["you", ...others.map(nameOf)]);

export function whoReads(group: Group): string {
  if (group.direct) return `Only ${youAnd([otherIn(group)?.user_id ?? []].flat())} can read this.`;
  if (!group.private) return "Everyone on this hub can read this group.";
  // The hub sends the members when they change, but the count only with a list of groups.
  const listed = members.value.get(group.id) ?? [];
  const isWhole = listed.length > 0 && listed.length < MEMBERS_LISTED;
  const bot_count = listed.filter((member) => isBot(member.user_id)).length;
  const counts = isWhole ? { member_count: listed.length, bot_count } : group;
  return counts.member_count === 1
    ? "Only you can read this group so far."
    : `Only its ${headCount(counts)} can read this group.`;
}

export function headCount({ member_count, bot_count }: Pick<Group, "member_count" | "bot_count">): string {
  const people = plural(member_count - bot_count, "member");
  return bot_count ? `${people} and ${plural(bot_count, "bot")}` : people;
}

export function whoSeesAnswer(form: Message): string {
  const group = groups.value.get(form.group_id);
  const sender = isMe(form.user_id) ? [] : [fullName(senderOf(form))];
  const only = (bots: string[]) => `Only ${inWords(["you", ...sender, ...bots])} will see your answer.`;
  if (formHandling(form).sealed || group?.direct) return only([]);
  if (form.to) return only(form.to.filter((each) => isBot(each) && each !== form.user_id).map(nameOf));
  return only([`${isBot(form.user_id) ? "other " : ""}bots ${group?.private ? "in this group" : "on this hub"}`]);
}
