import { fullName } from "../content/names";
import { interrupted } from "../hub";
import type { Person } from "../protocol";
import { program } from "../state/address";
import { decideOnOffer, me, offer, signIn, signInProblem, signingIn } from "../state/session";
import { Field, onSubmit } from "./parts/forms";
import { Logo } from "./parts/Icon";
import { Problem } from "./parts/warnings";

export function SignIn() {
  const progress = interrupted.value ? "The hub is not answering. Trying again…" : "Signing in…";
  const question = offer.value && me.value ? <Offer offered={offer.value} current={me.value} /> : <TokenForm />;
  return (
    <main class="sign-in">
      <Logo />
      {signingIn.value ? (
        <p class="muted" role="status">
          {progress}
        </p>
      ) : (
        question
      )}
    </main>
  );
}

function TokenForm() {
  return (
    <>
      <h1>Sign in to Meadows</h1>
      <p class="muted">Where people and bots talk as peers.</p>
      <form class="card stack" onSubmit={onSubmit((field) => signIn(field("token")))}>
        <Field label="Token or sign-in link">
          <input type="password" name="token" required autofocus autocomplete="off" />
        </Field>
        <Problem text={signInProblem.value} />
        <button class="button primary">Sign in</button>
      </form>
      <p class="muted small">
        No token? Ask a moderator for an invite. If this is your hub, run <code>{program} token NAME -p all</code> in
        its folder.
      </p>
    </>
  );
}

function Offer({ offered, current }: { offered: Person; current: Person }) {
  return (
    <>
      <h1>This link is for someone else</h1>
      <div class="card stack">
        <p>
          You are signed in as <bdi class="strong">{fullName(current)}</bdi>. The link signs in{" "}
          <bdi class="strong">{fullName(offered)}</bdi> instead, in every tab of this browser.
        </p>
        <button class="button primary" autofocus onClick={() => decideOnOffer(false)}>
          Stay as {current.username}
        </button>
        <button class="button" onClick={() => decideOnOffer(true)}>
          Switch to {offered.username}
        </button>
      </div>
    </>
  );
}
