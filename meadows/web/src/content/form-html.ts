// A bot's form HTML, made safe to show in the page.
import { NAME_PREFIX } from "./form-fields";
import { restyle } from "./form-styles";
import { TEXT_TAGS, sanitize } from "./sanitize";

const TAGS = `${TEXT_TAGS} div span section small sub sup u mark dl dt dd caption tfoot details summary
  form fieldset legend label input button select optgroup option datalist textarea output progress meter`;
const ATTRIBUTES = `name value type placeholder required checked selected disabled readonly multiple label
  min max step minlength maxlength rows cols size inputmode id for list
  href align colspan rowspan start open title style aria-label data-action`;

/** The `formId` keeps this form's ids apart from the page's and from other forms'. */
export function renderForm(html: string, formId: string): Node[] {
  const fragment = sanitize(html, TAGS, ATTRIBUTES);
  const idPrefix = `form-${formId}:`;
  // A field's name can shadow a method of its form. Going backwards renames the fields before the form is touched.
  for (const element of [...fragment.querySelectorAll<HTMLElement>("*")].reverse()) {
    prefix(element, "name", NAME_PREFIX);
    for (const attribute of ["id", "for", "list"]) prefix(element, attribute, idPrefix);
    if (element instanceof HTMLInputElement) restrictInput(element);
    if (element.hasAttribute("data-action")) announceAction(element);
  }
  fragment.querySelectorAll<HTMLElement>("[style]").forEach(restyle);
  if (fragment.querySelector("form")) return [...fragment.childNodes];
  const form = document.createElement("form");
  form.append(fragment);
  return [form];
}

function prefix(element: Element, attribute: string, text: string): void {
  const value = element.getAttribute(attribute);
  if (value) element.setAttribute(attribute, text + value);
}

function restrictInput(input: HTMLInputElement): void {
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
