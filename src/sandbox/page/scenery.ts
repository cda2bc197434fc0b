// The land, the figures and the snowballs of a room. A replay reads as a room does, so this draws either.
import { Group } from "three";
import { cellUnder } from "../space.ts";
import { Cast } from "./cast.ts";
import type { DrawableRoom } from "./drawable.ts";
import { Landscape } from "./landscape.ts";
import { Shots } from "./shots.ts";
import { DAYLIGHT } from "./sky.ts";
import { Snowballs } from "./snowballs.ts";
import type { Stage } from "./stage.ts";

/** The share of each frame's time that goes to meshing while chunks are waiting. */
const MESHING_SHARE = 0.35;

export class Scenery {
  readonly group = new Group();
  readonly shots = new Shots();
  readonly landscape: Landscape;
  readonly cast: Cast;
  readonly snowballs: Snowballs;
  lighting = DAYLIGHT;
  readonly #room: DrawableRoom;

  /** Name tags go into `tags`. */
  constructor(room: DrawableRoom, tags: HTMLElement) {
    this.#room = room;
    this.landscape = new Landscape(room);
    this.cast = new Cast(room, tags);
    this.snowballs = new Snowballs(room, this.shots);
    this.group.add(this.landscape.group, this.cast.group, this.shots.group, this.snowballs.group);
  }

  /** `seconds` is the page's clock. Figures and water move by `roomSeconds`, which stands still in a paused replay. */
  draw(stage: Stage, seconds: number, dt: number, roomSeconds = seconds): void {
    const { camera } = stage;
    stage.show(this.group, this.lighting);
    this.cast.update(camera, roomSeconds, dt);
    this.snowballs.update(camera.position);
    this.shots.update(dt);
    if (this.landscape.update(camera, roomSeconds, dt * 1000 * MESHING_SHARE)) stage.invalidateShadows();
    stage.draw(seconds, this.#room.world.get(...cellUnder(camera.position))?.fluid === true);
  }

  dispose(): void {
    this.landscape.dispose();
    this.cast.clear();
    this.shots.clear();
  }
}
