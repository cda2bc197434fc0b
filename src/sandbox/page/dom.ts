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

/** Shows a line of text for a moment. */
export function toast(text: string): void {
  const element = find("toast");
  element.textContent = text;
  element.animate({ opacity: [1, 1, 0], offset: [0, 0.8, 1] }, 2200);
}
