// A bot's form HTML, made safe to show in the page, and the answers read back out of it.
import type { Fields } from "../protocol";
import { restyle } from "./form-styles";
import { TEXT_TAGS, sanitize } from "./sanitize";

const TAGS = [
  ...TEXT_TAGS,
  ..."form fieldset legend label input button select optgroup option datalist textarea output progress meter".split(
    " ",
  ),
  ..."div span section small sub sup u mark dl dt dd caption tfoot details summary".split(" "),
];
const ATTRIBUTES = [
  ..."name value type placeholder required checked selected disabled readonly multiple label".split(" "),
  ..."min max step minlength maxlength rows cols size inputmode id for list".split(" "),
  ..."href align colspan rowspan start open title style aria-label data-action".split(" "),
];

// A field named "submit" or "parentNode" would otherwise shadow that property of its form.
const NAME_PREFIX = "field:";

let formCount = 0;

export function renderForm(html: string): Node[] {
  const fragment = sanitize(html, TAGS, ATTRIBUTES);
  const idPrefix = `form-${++formCount}:`;
  // Last first, so that a form's fields have been renamed by the time that we touch the form.
  for (const element of [...fragment.querySelectorAll<HTMLElement>("*")].reverse()) {
    prefix(element, "name", NAME_PREFIX);
    for (const attribute of ["id", "for", "list"]) prefix(element, attribute, idPrefix);
    if (element.hasAttribute("style")) restyle(element);
    if (element instanceof HTMLInputElement) tame(element);
    if (element.hasAttribute("data-action")) announceAction(element);
  }
  if (fragment.querySelector("form")) return [...fragment.childNodes];
  const form = document.createElement("form");
  form.append(fragment);
  return [form];
}

/** A name that can be given several values (check boxes, a multiple select) always gives a list. */
export function answersOf(form: HTMLFormElement, submitter: HTMLElement | null): Fields {
  const data = new FormData(form, submitter);
  const listed = [...form.querySelectorAll<HTMLInputElement>("input[type=checkbox], select[multiple]")];
  const isList = (name: string) => {
    const controls = listed.filter((control) => control.name === name);
    return data.getAll(name).length > 1 || controls.length > 1 || controls[0]?.multiple;
  };
  const names = [...new Set(data.keys())];
  return Object.fromEntries(
    names.map((name) => [name.slice(NAME_PREFIX.length), isList(name) ? data.getAll(name) : data.get(name)]),
  );
}

function prefix(element: Element, attribute: string, text: string): void {
  const value = element.getAttribute(attribute);
  if (value) element.setAttribute(attribute, text + value);
}

function tame(input: HTMLInputElement): void {
  // Answers are stored as plain text, so dots would promise a secrecy that is not there.
  if (input.type === "password") input.type = "text";
  if (input.type === "image") input.type = "submit";
  if (input.type === "file") input.disabled = true;
  input.autocomplete = "off";
}

function announceAction(element: HTMLElement): void {
  if (!element.matches("button, input[type=button], input[type=submit]")) return element.removeAttribute("data-action");
  element.setAttribute("type", "button");
  element.title = `Posts: ${element.dataset.action}`;
}
