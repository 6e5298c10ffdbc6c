import { render } from "preact";
import { takeLinkToken } from "./state/navigation";
import { signInProblem, start, takeFarewell } from "./state/session";
import { App } from "./views/App";

const [linkToken, farewell] = [takeLinkToken(), takeFarewell()];
// After signing out, a token that another tab left behind must not sign this one straight back in.
if (farewell === null || linkToken) start(linkToken);
else signInProblem.value = farewell;

render(<App />, document.getElementById("app")!);
