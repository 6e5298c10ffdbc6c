// A form's inline styles, cut down to those that cannot leave its box, fetch anything or hide text in a theme.

const LAYOUT_PROPERTIES = [
  /^border-(collapse|spacing)$/,
  /^border-(top|right|bottom|left)-(width|style|color|left-radius|right-radius)$/,
  /^(padding|margin)-(top|right|bottom|left)$/,
  /^(min-|max-)?(width|height)$/,
  /^(display|flex-\w+|grid-template-columns|(row|column)-gap|align-items|justify-content|vertical-align)$/,
  /^(text-(align|decoration-line|wrap-mode)|font-(size|style|weight)|white-space-collapse|list-style-type)$/,
];
/** A function could fetch something or compute any length, and a negative length moves things out of their place. */
const RISKY_VALUE = /(url|var|calc|env|attr)\(|(^|\s)-[\d.]/i;
const OPAQUE_FROM = 128;
const LIGHT_FROM = 140;

/** The elements that have a background of their own. */
const painted = new WeakSet<Element>();

/** An element's ancestors must be restyled before it. */
export function restyle(element: HTMLElement): void {
  // The page's policy ignores style attributes, but not styles set from here.
  const wanted = document.createElement("div").style;
  wanted.cssText = element.getAttribute("style") ?? "";
  element.removeAttribute("style");
  const valueOf = (property: string) => {
    const value = wanted.getPropertyValue(property);
    return RISKY_VALUE.test(value) || value === "initial" ? "" : value;
  };
  for (const property of wanted) {
    if (LAYOUT_PROPERTIES.some((each) => each.test(property))) element.style.setProperty(property, valueOf(property));
  }

  const ink = valueOf("color");
  // `background: none` reads back as "initial". Senders use it to take the fill off a button.
  const paper = wanted.backgroundColor === "initial" ? "transparent" : valueOf("background-color");
  const scheme = paper && schemeOn(paper);
  element.style.backgroundColor = paper;
  if (scheme) {
    // Text, links and controls on it then take the colours of the theme that suits it.
    painted.add(element);
    Object.assign(element.style, { colorScheme: scheme, color: "var(--ink)" });
  } else if (paper && element.matches("button, input")) element.style.color = "var(--ink)";
  // A colour on the page's own background was chosen for one theme, so it is blended with the theme's.
  if (ink) element.style.color = isOnPaint(element) ? ink : `color-mix(in srgb, ${ink} 45%, var(--ink))`;
}

const isOnPaint = (element: Element | null): boolean =>
  !!element && (painted.has(element) || isOnPaint(element.parentElement));

let pixel: OffscreenCanvasRenderingContext2D | undefined;

/** A colour that the page shows through has no scheme. A canvas is used because it reads any CSS colour. */
function schemeOn(colour: string): "light" | "dark" | undefined {
  pixel ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })!;
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = "transparent";
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0, alpha = 0] = pixel.getImageData(0, 0, 1, 1).data;
  if (alpha < OPAQUE_FROM) return undefined;
  return 0.3 * red + 0.59 * green + 0.11 * blue < LIGHT_FROM ? "dark" : "light";
}
