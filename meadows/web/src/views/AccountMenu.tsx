import { Bell, LogOut, Monitor, Moon, ScrollText, Sun, Tag } from "lucide";
import { labelsShown, theme } from "../state/preferences";
import { signOut } from "../state/session";
import { Notifications } from "./dialogs/Notifications";
import { Segments } from "./parts/forms";
import { MenuItem, Popup } from "./parts/Overlay";

const THEMES = [
  ["system", "Auto", Monitor],
  ["light", "Light", Sun],
  ["dark", "Dark", Moon],
] as const;

export function AccountMenu({ anchor }: { anchor: Element }) {
  return (
    <Popup anchor={anchor} label="Account and settings">
      <Segments label="Theme" options={THEMES} chosen={theme} />
      <MenuItem
        icon={Tag}
        label={labelsShown.value ? "Hide labels" : "Show labels"}
        does={() => (labelsShown.value = !labelsShown.value)}
      />
      <MenuItem icon={Bell} label="Notifications" does={<Notifications />} />
      <MenuItem icon={ScrollText} label="Licences" does={() => open("assets/licences.txt", "_blank", "noopener")} />
      <MenuItem icon={LogOut} label="Sign out" does={signOut} />
    </Popup>
  );
}
