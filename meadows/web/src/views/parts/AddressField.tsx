import { address, onLoopback, setAddress } from "../../state/address";
import { Field } from "./forms";

export function AddressField() {
  if (!onLoopback) return null;
  return (
    <Field
      label="The hub's address"
      hint="localhost and 127.0.0.1 work only on this machine. For others, start the hub with MEADOWS_HOST=0.0.0.0 before its command, and put the address that it prints here."
    >
      <input value={address.value} onInput={(event) => setAddress(event.currentTarget.value)} />
    </Field>
  );
}
