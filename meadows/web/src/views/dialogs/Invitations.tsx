// New links and tokens, ready to hand out.
import { Download } from "lucide";
import { fullName } from "../../content/names";
import { saveCsv, tabbed } from "../../content/sheets";
import { fullTime } from "../../content/time";
import { type Invitation, handleOf, isBot } from "../../protocol";
import { baseUrl, botCommand } from "../../state/address";
import { AddressField } from "../parts/AddressField";
import { Copyable } from "../parts/Copyable";
import { Icon } from "../parts/Icon";
import { Problem } from "../parts/warnings";
import { Outcome } from "./ActionForm";

export interface Issued {
  made: Invitation[];
  refused: { name: string; reason: string }[];
}

const nameIn = (invitation: Invitation) => invitation.username ?? handleOf(invitation.user_id);

export function Invitations({ made, refused, again }: Issued & { again?: () => void }) {
  const first = made[0]!;
  const name = fullName({ user_id: first.user_id, username: nameIn(first) });
  const rows = made.map((each) => [
    nameIn(each),
    handleOf(each.user_id),
    each.link ?? `${baseUrl()}/#token=${each.token}`,
  ]);
  const buttons = (
    <>
      {made.length > 1 && (
        <button class="button" onClick={() => saveCsv("invites.csv", [["Name", "Handle", "Link"], ...rows])}>
          <Icon of={Download} /> Save as CSV
        </button>
      )}
      {again && (
        <button class="button" onClick={again}>
          Invite more
        </button>
      )}
    </>
  );
  return (
    <Outcome buttons={buttons}>
      {isBot(first.user_id) ? (
        <Copyable label={`Command that runs ${name}`} text={botCommand(handleOf(first.user_id), first.token)} />
      ) : made.length === 1 ? (
        <Copyable label={`Sign-in link for ${name}`} text={rows[0]![2]!} />
      ) : (
        <Copyable label={`Sign-in links for ${made.length} people`} text={tabbed(rows)} table />
      )}
      <p class="muted small">
        {isBot(first.user_id) && "It writes a first bot, unless that file is there already, and runs it. "}
        {made.length > 1 ? "Give each person their own line only: whoever has a link" : "Whoever has this"} can act as
        them until {fullTime(new Date(first.expires_at * 1_000).toISOString())}. It is shown only once.
      </p>
      {refused.map((each) => (
        <Problem text={`“${each.name}” was not invited. ${each.reason}`} />
      ))}
      {!first.link && <AddressField />}
    </Outcome>
  );
}
