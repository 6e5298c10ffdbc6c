import type { ComponentChildren } from "preact";
import { Dialog } from "../parts/Overlay";
import { ActionForm } from "./ActionForm";

interface Props {
  title: string;
  action: string;
  harmless?: boolean;
  work: () => Promise<unknown>;
  children: ComponentChildren;
}

export function Confirm({ title, action, harmless, work, children }: Props) {
  return (
    <Dialog title={title}>
      <ActionForm action={action} danger={!harmless} submit={async () => void (await work())}>
        <p>{children}</p>
      </ActionForm>
    </Dialog>
  );
}
