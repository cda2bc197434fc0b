// The page's elements. Whatever a player wrote goes in as `textContent`, never as markup.

/** The element with this id in room.html. */
export function find(id: string): HTMLElement;
export function find<T extends HTMLElement>(id: string, kind: new () => T): T;
export function find(id: string, kind: new () => HTMLElement = HTMLElement): HTMLElement {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`room.html has no ${kind.name} with the id ${id}.`);
  return element;
}

/** A new element. The style sheet reads `tint` as `--tint`. */
export function create(tag: string, className: string, text = "", tint?: string): HTMLElement {
  const element = Object.assign(document.createElement(tag), { className, textContent: text });
  if (tint) element.style.setProperty("--tint", tint);
  return element;
}

/** For text that is set again and again. Writing the same again would cost a layout, and a screen reader may repeat it. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Gives the keys back to the game, if a box or a slider has them. */
export function leaveField(): void {
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
}

/** Shows a line of text for about as long as it takes to read. */
export function toast(text: string): void {
  const element = find("toast");
  for (const earlier of element.getAnimations()) earlier.cancel();
  element.hidden = false;
  element.textContent = text;
  element.animate({ opacity: [1, 0] }, { delay: Math.max(1800, text.length * 60), duration: 400 }).onfinish = () => {
    element.hidden = true;
  };
}
