import { render } from "preact";
import "./state/membership-news";
import { takeLinkToken } from "./state/navigation";
import { start } from "./state/session";
import { App } from "./views/App";
import { keepFocus } from "./views/focus";

start(takeLinkToken());
keepFocus();

render(<App />, document.getElementById("app")!);
