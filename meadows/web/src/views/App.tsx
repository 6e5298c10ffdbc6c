import { drawerOpen, panel } from "../state/navigation";
import { me, offer } from "../state/session";
import { Chat } from "./chat/Chat";
import { focusComposer } from "./focus";
import { SidePanel } from "./panels/SidePanel";
import { Overlay } from "./parts/Overlay";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

export function App() {
  if (!me.value || offer.value) return <SignIn />;
  const closeDrawer = () => (drawerOpen.value = false);
  return (
    <div
      class="app"
      data-drawer={drawerOpen.value ? "open" : undefined}
      data-panel={panel.value?.kind}
      onKeyDown={(event) => void (event.key === "Escape" && closeDrawer())}
    >
      <button class="skip button primary" onClick={() => focusComposer()}>
        Skip to the message box
      </button>
      <Sidebar />
      <div class="scrim" onClick={closeDrawer} />
      <Chat />
      <SidePanel />
      <Overlay />
    </div>
  );
}
