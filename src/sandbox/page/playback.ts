// A replay's clock, and the controls for it: play and pause, the speed, the slider and the time.

import { find, setText } from "./dom.ts";
import type { SandboxReplay } from "./drawable.ts";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

interface Listeners {
  onJump(): void;
  onError(error: unknown): void;
}

/** As 1:05, or as 2:01:05 from an hour on. */
function clock(ms: number): string {
  const [hours, minutes, seconds] = [ms / 3_600_000, (ms / 60_000) % 60, (ms / 1000) % 60].map(Math.floor);
  const parts = hours > 0 ? [hours, minutes, seconds] : [minutes, seconds];
  return parts.map((part, place) => String(part).padStart(place > 0 ? 2 : 1, "0")).join(":");
}

export class Playback {
  readonly #replay: SandboxReplay;
  readonly #listeners: Listeners;
  readonly #button = find("replay-play");
  readonly #slider = find("replay-seek", HTMLInputElement);
  readonly #speed = find("replay-speed", HTMLSelectElement);
  readonly #closing = new AbortController();
  #isPlaying = true;
  /** Time waits while the slider is held, or it would run out from under the finger. */
  #isHeld = false;

  constructor(replay: SandboxReplay, listeners: Listeners) {
    this.#replay = replay;
    this.#listeners = listeners;
    const slider = this.#slider;
    const { signal } = this.#closing;
    slider.max = String(replay.endMs - replay.startMs);
    this.#speed.value = "1";
    this.#button.addEventListener("click", () => this.toggle(), { signal });
    slider.addEventListener("input", () => this.#jump(replay.startMs + slider.valueAsNumber), { signal });
    const hold = ({ type }: Event) => {
      this.#isHeld = type === "pointerdown";
    };
    slider.addEventListener("pointerdown", hold, { signal });
    for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, hold, { signal });
    this.#show();
  }

  toggle(): void {
    const { now, startMs, endMs } = this.#replay;
    this.#isPlaying = !this.#isPlaying;
    if (this.#isPlaying && now === endMs) this.#jump(startMs);
    this.#show();
  }

  /** `replay.play` has a timer of its own. Seeking in each frame keeps in step with the screen, and waits in a hidden tab. */
  update(dt: number): void {
    const replay = this.#replay;
    if (!this.#isPlaying || this.#isHeld) return;
    replay.seek(replay.now + dt * 1000 * Number(this.#speed.value)).catch(this.#listeners.onError);
    this.#isPlaying = replay.now < replay.endMs;
    this.#show();
  }

  close(): void {
    this.#closing.abort();
  }

  #jump(ms: number): void {
    this.#replay.seek(ms).then(() => {
      this.#listeners.onJump();
      this.#show();
    }, this.#listeners.onError);
  }

  #show(): void {
    const { now, startMs, endMs } = this.#replay;
    const time = `${clock(now - startMs)} / ${clock(endMs - startMs)}`;
    this.#slider.valueAsNumber = now - startMs;
    this.#slider.ariaValueText = time;
    setText(this.#button, this.#isPlaying ? "Pause" : "Play");
    setText(find("replay-time"), time);
    setText(find("replay-date"), DATE.format(now));
  }
}
