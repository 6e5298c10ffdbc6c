// The only way in which someone else's HTML enters the page.
import DOMPurify from "dompurify";

export const isSafeLink = (url: string): boolean => /^(https?:\/\/|mailto:)/i.test(url);

export const TEXT_TAGS =
  "a b blockquote br code del em h1 h2 h3 h4 h5 h6 hr i li ol p pre s strong table tbody td th thead tr ul";

/** Keeps only the tags and attributes that are named. A caller that allows `id` or `name` must make them harmless. */
export function sanitize(html: string, tags: string, attributes: string): DocumentFragment {
  const fragment =
    DOMPurify.sanitize(html, {
      ALLOWED_TAGS: tags.split(/\s+/),
      ALLOWED_ATTR: attributes.split(/\s+/),
      ALLOW_DATA_ATTR: false,
      ALLOW_ARIA_ATTR: false,
      // These hold plain text, and a value such as "note: x" would be dropped as a URL of unknown scheme.
      ADD_URI_SAFE_ATTR: ["data-action", "aria-label", "min", "max"],
      // It would drop ordinary field names such as "title" and "name".
      SANITIZE_DOM: false,
      RETURN_DOM_FRAGMENT: true,
    }) ?? new DocumentFragment();
  for (const link of fragment.querySelectorAll("a")) {
    if (!isSafeLink(link.getAttribute("href") ?? "")) link.removeAttribute("href");
    link.title = link.getAttribute("href") ?? ""; // A link's text can lie about where it leads.
    link.target = "_blank";
    link.rel = "noopener noreferrer";
  }
  return fragment;
}
