// Everyone that the hub knows, for moderators.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { matches } from "../../content/names";
import { fullTime } from "../../content/time";
import { online } from "../../hub";
import { type Account, GENERAL, type Person } from "../../protocol";
import { members } from "../../state/directory";
import { accounts, nameOf, reloadAccounts } from "../../state/people";
import { Revoke } from "../dialogs/Revoke";
import { Avatar } from "../parts/Avatar";
import { Name } from "../parts/Name";
import { show } from "../parts/Overlay";
import { showProfile } from "../parts/Profile";

const LISTED = 200;
const REFRESH_MS = 1_000;
const STATUSES = { invited: "Invited, not signed in yet", active: "Active", revoked: "Revoked" };

const personOf = (account: Account): Person => ({ user_id: account.user_id, username: account.name });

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
        <input
          type="search"
          aria-label="Search people"
          placeholder="Search"
          onInput={(event) => (search.value = event.currentTarget.value)}
        />
      </div>
      {Object.entries(STATUSES).map(([status, title]) => (
        <Section key={status} title={title} listed={found.filter((account) => account.status === status)} />
      ))}
      <button class="link small" onClick={() => show(<Revoke />)}>
        Revoke a token that has not been used yet
      </button>
    </>
  );
}

function Section({ title, listed }: { title: string; listed: Account[] }) {
  if (!listed.length) return null;
  return (
    <section aria-label={title}>
      <h3>
        {title} <span>{listed.length}</span>
      </h3>
      <ul>
        {listed.slice(0, LISTED).map((account) => (
          <li key={account.user_id}>
            <button
              class="member"
              aria-haspopup="dialog"
              onClick={(event) => showProfile(event.currentTarget, personOf(account))}
            >
              <Avatar userId={account.user_id} online={account.online} />
              <span class="two-lines">
                <Name of={personOf(account)} />
                <History {...account} />
              </span>
            </button>
          </li>
        ))}
      </ul>
      {listed.length > LISTED && <p class="muted small">Search to reach the other {listed.length - LISTED}.</p>}
    </section>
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
