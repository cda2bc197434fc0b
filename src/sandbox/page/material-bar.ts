// The bar of blocks to build with, chosen by a click, a number key or the wheel.
import { BLOCKS, materials } from "../game.ts";
import { isForPage } from "./controls.ts";
import { create, find, toast } from "./dom.ts";

/** A touchpad sends many small wheel events for one flick. */
const WHEEL_PAUSE_MS = 90;

export class MaterialBar {
  #index = 0;
  #wheeledAt = 0;
  readonly #counts = BLOCKS.map(() => create("b", "count"));
  readonly #slots = BLOCKS.map((block, index) => {
    const slot = create("button", `slot ${block}`, "", materials[block].color);
    slot.append(create("kbd", "", String(index + 1)), this.#counts[index]);
    slot.ariaLabel = block;
    slot.ariaPressed = String(index === 0);
    slot.addEventListener("click", () => this.#choose(index));
    return slot;
  });

  constructor() {
    find("bar").append(...this.#slots);
    addEventListener("keydown", (event) => {
      if (/^Digit[1-9]$/.test(event.code) && !isForPage(event)) this.#choose(Number(event.code.at(-1)) - 1);
    });
    find("view").addEventListener("wheel", (event) => this.#wheel(event), { passive: true });
  }

  get block(): (typeof BLOCKS)[number] {
    return BLOCKS[this.#index];
  }

  showCount(block: (typeof BLOCKS)[number], count: string): void {
    const index = BLOCKS.indexOf(block);
    this.#counts[index].textContent = count;
    this.#slots[index].ariaLabel = count ? `${block}, ${count} dug` : block;
  }

  #wheel({ deltaY, timeStamp }: WheelEvent): void {
    if (deltaY === 0 || timeStamp - this.#wheeledAt < WHEEL_PAUSE_MS) return;
    this.#wheeledAt = timeStamp;
    this.#choose(this.#index + Math.sign(deltaY));
  }

  #choose(index: number): void {
    this.#index = (index + BLOCKS.length) % BLOCKS.length;
    for (const [at, slot] of this.#slots.entries()) slot.ariaPressed = String(at === this.#index);
    toast(this.block);
  }
}
