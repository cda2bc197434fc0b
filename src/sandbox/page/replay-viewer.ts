// Shows a replay in place of the game. The player keeps their seat meanwhile, and their hero stands still.
import { openReplay } from "edgeroom/replay";
import { game } from "../game.ts";
import type { Controls } from "./controls.ts";
import { find } from "./dom.ts";
import type { SandboxReplay } from "./drawable.ts";
import { Playback } from "./playback.ts";
import { ReplayCamera } from "./replay-camera.ts";
import { Scenery } from "./scenery.ts";
import { DUSK } from "./sky.ts";
import type { Stage } from "./stage.ts";

export const loadReplay = async (file: Blob): Promise<SandboxReplay> => openReplay(game, await file.arrayBuffer());

export class ReplayViewer {
  readonly replay: SandboxReplay;
  readonly scenery: Scenery;
  /** Gives the error, if the replay turns out to be damaged. */
  readonly failure: Promise<unknown>;
  readonly #stage: Stage;
  readonly #playback: Playback;
  readonly #camera: ReplayCamera;
  readonly #returnControls: () => void;
  #fail: (error: unknown) => void = () => {};

  constructor(replay: SandboxReplay, stage: Stage, controls: Controls) {
    this.replay = replay;
    this.#stage = stage;
    this.failure = new Promise((resolve) => {
      this.#fail = resolve;
    });
    replay.on("error", this.#fail);
    this.scenery = new Scenery(replay, find("replay-tags"));
    if (replay.first("island")) this.scenery.lighting = DUSK;
    // A snowball that a jump in time takes away has not burst.
    this.#playback = new Playback(replay, { onJump: () => this.scenery.shots.clear(), onError: this.#fail });
    this.#returnControls = controls.lend({ jump: () => this.#playback.toggle() });
    this.#camera = new ReplayCamera(replay, stage.camera, controls);
    document.body.classList.add("watching");
  }

  draw(seconds: number, dt: number): void {
    const { now, startMs } = this.replay;
    try {
      this.#playback.update(dt);
      this.#camera.update(dt);
      this.scenery.draw(this.#stage, seconds, dt, (now - startMs) / 1000);
    } catch (error) {
      this.#fail(error);
    }
  }

  close(): void {
    this.scenery.dispose();
    this.#playback.close();
    this.#returnControls();
    document.body.classList.remove("watching");
  }
}
