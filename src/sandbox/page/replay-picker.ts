// Opening a replay's file, chosen or dropped, and saying in plain words why one cannot be played.

import { RoomError } from "edgeroom";
import { wordsFor } from "../error-words.ts";
import type { Controls } from "./controls.ts";
import { find } from "./dom.ts";
import type { ReplayViewer } from "./replay-viewer.ts";
import type { Stage } from "./stage.ts";

/** Twice what a room writes. A larger file, such as a video dropped by mistake, is not read into memory. */
const MAX_FILE_BYTES = 32 * 2 ** 20;

const PROBLEMS: Record<string, string> = {
  bad_replay: "It is not a replay, or it is damaged or cut short. Save it again with “edgeroom replay”.",
  schema_mismatch: "It is a replay of another game.",
  newer_format: "It was saved by a later version of Edgeroom. Reload the page, and try again.",
  too_large: "It is too large to be a replay.",
};
const UNREADABLE = "It could not be loaded. Check that the file is still there and that you are online.";

function showProblem(file: File, error: unknown): void {
  const known = wordsFor(error, PROBLEMS);
  if (!known) console.error(error);
  find("problem-file").textContent = file.name;
  find("problem-text").textContent = known ?? UNREADABLE;
  document.exitPointerLock?.();
  find("problem", HTMLDialogElement).showModal();
}

export class ReplayPicker {
  /** The replay that is being watched in place of the game. */
  viewer: ReplayViewer | undefined;
  readonly #stage: Stage;
  readonly #controls: Controls;
  #latest: File | undefined;

  constructor(stage: Stage, controls: Controls) {
    this.#stage = stage;
    this.#controls = controls;
    const chooser = find("replay-file", HTMLInputElement);
    controls.onPress("openReplay", () => chooser.click());
    find("replay-other").addEventListener("click", () => chooser.click());
    find("replay-close").addEventListener("click", () => this.#close());
    chooser.addEventListener("change", () => {
      this.#open(chooser.files?.[0]);
      // Otherwise choosing the same file again would be no change.
      chooser.value = "";
    });
    addEventListener("dragover", (event) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    });
    addEventListener("drop", (event) => {
      const file = event.dataTransfer?.files[0];
      if (file) event.preventDefault();
      this.#open(file);
    });
  }

  async #open(file: File | undefined): Promise<void> {
    if (!file) return;
    this.#latest = file;
    try {
      if (file.size > MAX_FILE_BYTES) throw new RoomError("too_large", "The file is larger than any replay.");
      const { ReplayViewer, loadReplay } = await import("./replay-viewer.ts");
      const replay = await loadReplay(file);
      if (file !== this.#latest) return;
      this.#close();
      find("problem", HTMLDialogElement).close();
      find("replay-name").textContent = file.name;
      this.viewer = new ReplayViewer(replay, this.#stage, this.#controls);
      // Some damage shows only when the replay reaches it.
      this.viewer.failure.then((error) => {
        this.#close();
        showProblem(file, error);
      });
    } catch (error) {
      if (file === this.#latest) showProblem(file, error);
    }
  }

  #close(): void {
    this.viewer?.close();
    this.viewer = undefined;
  }
}
