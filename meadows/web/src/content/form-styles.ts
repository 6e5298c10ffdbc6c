// A form's inline styles, cut down to those that cannot leave its box, fetch anything or hide text in a theme.

const LAYOUT =
  /^(border-(collapse|spacing|(top|right|bottom|left)-(width|style|color|left-radius|right-radius))|(padding|margin)-(top|right|bottom|left)|(min-|max-)?(width|height)|display|flex-\w+|grid-template-columns|(row|column)-gap|align-items|justify-content|text-align|text-decoration-line|vertical-align|font-(size|style|weight)|white-space-collapse|text-wrap-mode|list-style-type)$/;
const RISKY_VALUE = /(url|var|calc|env|attr)\(|(^|\s)-[\d.]/i;

export function restyle(element: HTMLElement): void {
  // The page's policy ignores style attributes, but not styles set from here.
  const wanted = document.createElement("div").style;
  wanted.cssText = element.getAttribute("style") ?? "";
  element.removeAttribute("style");
  const valueOf = (property: string) => {
    const value = wanted.getPropertyValue(property);
    return RISKY_VALUE.test(value) || value === "initial" ? "" : value;
  };
  for (const property of wanted) if (LAYOUT.test(property)) element.style.setProperty(property, valueOf(property));

  // One colour without the other was chosen for one theme, so it is blended with the theme's own.
  const [ink, paper] = [valueOf("color"), valueOf("background-color")];
  if (ink) element.style.color = paper ? ink : `color-mix(in srgb, ${ink} 50%, currentColor)`;
  if (paper) element.style.backgroundColor = ink ? paper : `color-mix(in srgb, ${paper} 35%, transparent)`;
}
