// Everyone that the hub knows, for moderators.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { matches } from "../../content/names";
import { fullTime } from "../../content/time";
import { online } from "../../hub";
import { type Account, GENERAL } from "../../protocol";
import { members } from "../../state/directory";
import { accounts, nameOf, personOf, reloadAccounts } from "../../state/people";
import { Revoke } from "../dialogs/Revoke";
import { Filter, PersonItem, Section, Unlisted } from "../parts/lists";
import { show } from "../parts/Overlay";
import { showProfile } from "../parts/Profile";

const LISTED = 200;
const REFRESH_MS = 1_000;
const STATUSES = { invited: "Invited, not signed in yet", active: "Active", revoked: "Revoked" };

export function People() {
  const search = useSignal("");
  useEffect(reloadAccounts, [online.value]);
  // Everyone signs in to general, so a change there is the sign that someone has come or gone.
  useEffect(() => {
    const timer = setTimeout(reloadAccounts, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [members.value.get(GENERAL)]);
  const found = accounts.value
    .filter((account) => matches(personOf(account), search.value))
    .sort((a, b) => a.name.localeCompare(b.name));
  return (
    <>
      <div class="panel-intro">
        <Filter label="Search people" text={search} />
      </div>
      {Object.entries(STATUSES).map(([status, title]) => (
        <AccountList key={status} title={title} listed={found.filter((account) => account.status === status)} />
      ))}
      <button class="link small" onClick={() => show(<Revoke />)}>
        Revoke a token that has not been used yet
      </button>
    </>
  );
}

function AccountList({ title, listed }: { title: string; listed: Account[] }) {
  return (
    <Section title={title} count={listed.length}>
      <ul>
        {listed.slice(0, LISTED).map((account) => (
          <PersonItem
            key={account.user_id}
            person={personOf(account)}
            online={account.online}
            detail={<History {...account} />}
            opens="dialog"
            onChoose={(button) => showProfile(button, personOf(account))}
          />
        ))}
      </ul>
      <Unlisted count={listed.length - LISTED} />
    </Section>
  );
}

function History({ status, invited_by, invited_at, revoked_by, revoked_at }: Account) {
  const isRevoked = status === "revoked";
  const parts = [
    isRevoked && revoked_by && `revoked by ${nameOf(revoked_by)}`,
    invited_by ? `invited by ${nameOf(invited_by)}` : "token made by the operator",
  ];
  return <span title={fullTime((isRevoked ? revoked_at : invited_at) ?? "")}>{parts.filter(Boolean).join(" · ")}</span>;
}
