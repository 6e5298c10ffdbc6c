// How the page looks, as chosen in this browser.
import { type Signal, effect, signal } from "@preact/signals";
import { recall, remember } from "./storage";

function preference<Value>(key: string, usual: Value): Signal<Value> {
  const chosen = signal(recall<Value>(key) ?? usual);
  effect(() => remember(key, chosen.value));
  return chosen;
}

export const theme = preference<"system" | "light" | "dark">("theme", "system");
export const labelsShown = preference("labels-shown", true);

effect(() => void (document.documentElement.dataset.theme = theme.value));
