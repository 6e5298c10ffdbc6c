import { call } from "../../hub";
import { type Invitation, isBot } from "../../protocol";
import { actOnHandle, nameOf, reloadAccounts } from "../../state/people";
import { may } from "../../state/session";
import { Field } from "../parts/forms";
import { Dialog } from "../parts/Overlay";
import { ActionForm } from "./ActionForm";
import { Expiry } from "./Expiry";
import { Invitations } from "./Invitations";

/** This is kept apart from inviting, so that nobody is handed another's account by accident. */
export function NewLink({ userId }: { userId?: string }) {
  const isForBot = !!userId && isBot(userId);
  const thing = isForBot ? "token" : "link";
  async function renew(handle: string, expiry: string) {
    const ask = (id: string) => call<Invitation>("renew_invite", { user_id: id, expiry });
    const roles = ["user", "bot"].filter((role) => may(`${role}-invite`));
    const invitation = await (userId ? ask(userId) : actOnHandle(handle, ask, roles));
    reloadAccounts();
    return <Invitations made={[invitation]} refused={[]} />;
  }
  return (
    <Dialog title={userId ? `New ${thing} for ${nameOf(userId)}` : "New link"}>
      <ActionForm action={`Make new ${thing}`} submit={(field) => renew(field("handle"), field("expiry"))}>
        <p>
          Whoever has it gets into the same account, with its private groups and direct messages. Earlier ones go on
          working until they expire or are revoked.
        </p>
        {!userId && (
          <Field label="Handle" hint="Of a person or a bot">
            <input name="handle" required autofocus autocomplete="off" autocapitalize="none" placeholder="@mary-jane" />
          </Field>
        )}
        <Expiry isForBot={isForBot} />
      </ActionForm>
    </Dialog>
  );
}
