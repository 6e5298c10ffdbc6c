// Changes a drawn form into its next version. Nodes that are in both stay, and with them the focus, the cursor, an
// open list of options and a click that is under way.

export function redraw(box: Element, nodes: Node[]): void {
  const focused = box.contains(document.activeElement) ? (document.activeElement as HTMLInputElement) : null;
  const [start, end] = [focused?.selectionStart, focused?.selectionEnd];
  patchChildren(box, nodes);
  if (!focused?.name || focused.isConnected) return;
  // The focused control has moved to another part of the form, so its new copy takes over.
  const twin = [...box.querySelectorAll<HTMLInputElement>("[name]")].find((each) => keyOf(each) === keyOf(focused));
  twin?.focus({ preventScroll: true });
  if (twin && typeof start === "number") {
    twin.value = focused.value;
    twin.setSelectionRange(start, end!);
  }
}

/** A row is known by its first control, so that a button never comes to mean something else under the pointer. */
function keyOf(node: Node): string {
  if (!(node instanceof Element) || node instanceof HTMLFormElement) return node.nodeName;
  const control = node.matches("[name], [data-action]") ? node : node.querySelector("[name], [data-action]");
  const marks = ["name", "type", "data-action"].map((name) => control?.getAttribute(name));
  const isChoice = control?.matches("button, [type=radio], [type=checkbox], [type=submit]");
  return JSON.stringify([node.nodeName, marks, isChoice && control!.getAttribute("value")]);
}

function patchChildren(parent: Element, wanted: Node[]): void {
  const [had, keys] = [[...parent.childNodes], wanted.map(keyOf)];
  const hadKeys = had.map(keyOf);
  const stillWanted = new Set(keys);
  let at = 0;
  wanted.forEach((node, index) => {
    while (at < had.length && !stillWanted.has(hadKeys[at]!)) had[at++]!.remove();
    // Only a node with a control is worth skipping others for. Text and plain markup cost nothing to make again.
    const hasControl = node instanceof Element && !!(node.matches("[name]") || node.querySelector("[name]"));
    const found = hadKeys[at] === keys[index] ? at : hasControl ? hadKeys.indexOf(keys[index]!, at) : -1;
    if (found < 0) return void parent.insertBefore(node, had[at] ?? null);
    while (at < found) had[at++]!.remove();
    patch(had[at++]!, node);
  });
  while (at < had.length) had[at++]!.remove();
}

function patch(old: Node, wanted: Node): void {
  if (!(old instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // The reader opens and shuts <details>.
    if (name === "style") old.style.cssText = wanted.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patchChildren(old, [...wanted.childNodes]);
}
