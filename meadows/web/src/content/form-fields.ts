// The controls of a drawn form: reading answers out of them, putting values back, and marking errors.
import type { Fields } from "../protocol";

/** A field named "submit" or "parentNode" would otherwise shadow that property of its form. */
export const NAME_PREFIX = "field:";

export type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** What the controls of each name hold. */
export type Values = Map<string, string[]>;

const CONTROLS =
  ":is(input, select, textarea)[name]:not([type=hidden], [type=submit], [type=button], [type=reset], [type=file])";

const nameOf = (control: { name: string }) => control.name.slice(NAME_PREFIX.length);
const controlsIn = (box: Element) => Map.groupBy(box.querySelectorAll<Control>(CONTROLS), nameOf);
const isTickable = (control: Control): control is HTMLInputElement => ["checkbox", "radio"].includes(control.type);

/** A name that can be given several values (check boxes, a multiple select) always gives a list. */
export function readAnswers(form: HTMLFormElement, submitter: HTMLElement | null): Fields {
  const data = new FormData(form, submitter);
  const listed = [...form.querySelectorAll<HTMLInputElement>("input[type=checkbox], select[multiple]")];
  const isList = (name: string) => {
    const controls = listed.filter((control) => control.name === name);
    return data.getAll(name).length > 1 || controls.length > 1 || controls[0]?.multiple;
  };
  const names = [...new Set(data.keys())];
  return Object.fromEntries(names.map((name) => [nameOf({ name }), isList(name) ? data.getAll(name) : data.get(name)]));
}

export const hiddenNames = (box: Element): string[] =>
  [...box.querySelectorAll<HTMLInputElement>("input[type=hidden]")].map(nameOf);

/** Returns the control's name, and the values of all the controls that have that name. */
export function valueAt(box: Element, control: Control): [string, string[]] {
  const held = (each: Control) => {
    if (each instanceof HTMLSelectElement) return [...each.selectedOptions].map((option) => option.value);
    return !isTickable(each) || each.checked ? [each.value] : [];
  };
  return [nameOf(control), (controlsIn(box).get(nameOf(control)) ?? []).flatMap(held)];
}

/** Each control gets what was typed, or else what was answered, or else what the form's sender put there. */
export function fill(box: Element, typed: Values, answered?: Fields): void {
  const given = new Map(
    Object.entries(answered ?? {}).map(([name, value]) => [name, [value ?? []].flat().map(String)]),
  );
  for (const [name, controls] of controlsIn(box)) {
    const values = typed.get(name) ?? given.get(name);
    let texts = 0;
    for (const control of controls) {
      if (control instanceof HTMLSelectElement) {
        for (const option of control.options)
          update(option, "selected", values?.includes(option.value) ?? option.defaultSelected);
      } else if (isTickable(control)) {
        // An answer leaves out a box that was not ticked.
        const isCleared = answered && !control.disabled;
        control.checked = values?.includes(control.value) ?? (!isCleared && control.defaultChecked);
      } else update(control, "value", values?.[texts++] ?? control.defaultValue);
    }
  }
}

/** Setting even an equal value would disturb the cursor, or a date that is half typed. */
function update<Target, Key extends keyof Target>(target: Target, key: Key, value: Target[Key]): void {
  if (target[key] !== value) target[key] = value;
}

export function clearErrors(box: Element): void {
  for (const note of box.querySelectorAll(".field-error")) note.remove();
}

/** Puts each error after its field. Returns the errors that have no visible field. */
export function markErrors(box: Element, errors: Record<string, string>, formId: string): string[] {
  const controls = controlsIn(box);
  return Object.entries(errors).flatMap(([name, text], at) => {
    const alike = controls.get(name);
    if (!alike) return name ? `${name}: ${text}` : text;
    const id = `error-${formId}-${at}`;
    for (const control of alike) {
      control.setAttribute("aria-invalid", "true");
      control.setAttribute("aria-describedby", id);
      control.closest("details")?.setAttribute("open", "");
    }
    const last = alike.at(-1)!;
    const label = isTickable(last) && last.nextElementSibling?.matches("label[for]") ? last.nextElementSibling : null;
    const note = Object.assign(document.createElement("p"), { id, className: "field-error", textContent: text });
    (last.closest("label") ?? label ?? last).after(note);
    return [];
  });
}

export function disable(box: Element): void {
  for (const control of box.querySelectorAll<Control>("input, select, textarea, button")) control.disabled = true;
}
