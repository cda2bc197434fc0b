// The box that the player types chat into. What is typed stays there until it has been taken for sending.
import { CHAT_LENGTH } from "../game.ts";
import { visibleLine } from "../text.ts";
import { find } from "./dom.ts";
import type { UnsentLines } from "./unsent-lines.ts";

export class ChatBox {
  readonly #form = find("chat");
  readonly #input = find("chat-text", HTMLInputElement);
  readonly #problem = find("chat-problem");
  readonly #unsent: UnsentLines;

  constructor(unsent: UnsentLines) {
    this.#unsent = unsent;
    this.#input.addEventListener("input", () => this.#checkLength());
    this.#input.addEventListener("blur", () => this.#form.classList.remove("open"));
    // A press on a button or on the lines would take the focus, and so shut the chat before the click.
    this.#form.addEventListener("mousedown", (event) => event.target === this.#input || event.preventDefault());
    find("chat-close").addEventListener("click", () => this.#input.blur());
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
  }

  open(): void {
    this.#form.classList.add("open");
    this.#input.focus();
    this.#checkLength();
    // A refused line is also in the list, so typing over it loses nothing.
    if (this.#unsent.failed(this.#input.value)) this.#input.select();
    find("lines").scrollTop = 0;
  }

  /** Puts a refused line back, unless the player has begun another. */
  giveBack(text: string): void {
    if (this.#input.value === "" && document.activeElement !== this.#input) this.#input.value = text;
  }

  /** For a line that was given back, and has since been dealt with from the list. */
  forget(text: string): void {
    if (this.#input.value === text) this.#input.value = "";
  }

  /** The box has no `maxlength`, which would cut a pasted line short without a word. */
  #checkLength(): boolean {
    const excess = visibleLine(this.#input.value).length - CHAT_LENGTH;
    this.#problem.textContent = excess > 0 ? `Too long by ${excess}. A line has up to ${CHAT_LENGTH} characters.` : "";
    return excess <= 0;
  }

  #submit(): void {
    if (!this.#checkLength()) return;
    const text = visibleLine(this.#input.value);
    if (text && !this.#unsent.send(text)) {
      this.#problem.textContent = "Too many lines are not sent. Discard some first.";
      return;
    }
    this.#input.value = "";
    this.#input.blur();
  }
}
