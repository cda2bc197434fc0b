// An on-screen keyboard shortens the page in some browsers, and only covers it in others, such as Safari.

/** Tells the style sheet how much of the page is out of sight, above and below. */
export function keepAboveKeyboard(): void {
  const view = visualViewport;
  if (!view) return;
  const measure = () => {
    // A pinch also shrinks the view, and is meant to magnify the page as it is.
    const isZoomed = view.scale > 1.01;
    const { style } = document.body;
    style.setProperty("--covered-top", `${isZoomed ? 0 : view.offsetTop}px`);
    style.setProperty(
      "--covered-bottom",
      `${isZoomed ? 0 : Math.max(0, innerHeight - view.height - view.offsetTop)}px`,
    );
  };
  view.addEventListener("resize", measure);
  view.addEventListener("scroll", measure);
}
