import { X } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { panel, place } from "../../state/navigation";
import { IconButton } from "../parts/Icon";
import { Inspector } from "./Inspector";
import { LabelsInUse } from "./LabelsInUse";
import { Members } from "./Members";
import { People } from "./People";
import { SearchPanel } from "./SearchPanel";
import { Trace } from "./Trace";

const TITLES = {
  members: "Members",
  inspector: "Inspector",
  trace: "Trace",
  people: "People",
  search: "Search",
  labels: "Labels",
};

export function SidePanel() {
  const open = panel.value;
  const { groupId } = place.value;
  const [aside, opener] = [useRef<HTMLElement>(null), useRef<HTMLElement | null>(null)];
  const openAtStart = useRef(open).current;

  useLayoutEffect(() => {
    if (!open || open === openAtStart) return;
    const active = document.activeElement as HTMLElement | null;
    opener.current = active?.closest<HTMLElement>("article") ?? active;
    aside.current?.focus();
  }, [open]);

  function close() {
    panel.value = null;
    requestAnimationFrame(() => opener.current?.focus({ preventScroll: true })); // By then the chat shows again.
  }

  if (!open) return null;
  return (
    <aside
      class="panel"
      aria-label={TITLES[open.kind]}
      ref={aside}
      tabIndex={-1}
      onKeyDown={(event) => void (event.key === "Escape" && close())}
    >
      <header class="bar">
        <h2>{TITLES[open.kind]}</h2>
        <IconButton icon={X} label="Close the panel" onClick={close} />
      </header>
      <div class="panel-body" key={open.kind}>
        {open.kind === "members" && <Members groupId={groupId} />}
        {open.kind === "people" && <People />}
        {open.kind === "search" && <SearchPanel />}
        {open.kind === "labels" && <LabelsInUse />}
        {open.kind === "inspector" && <Inspector groupId={groupId} />}
        {open.kind === "trace" && <Trace key={open.messageId} groupId={groupId} messageId={open.messageId} />}
      </div>
    </aside>
  );
}
