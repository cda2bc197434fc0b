// What the player does to the world: aiming, building, digging, shooting, the door and the coins.

import type { Point } from "edgeroom/voxel";
import { rayBox } from "edgeroom/voxel";
import { BoxGeometry, type Camera, EdgesGeometry, LineBasicMaterial, LineSegments, Vector3 } from "three";
import { along, boxOf, distance, pointOf, positionOf, REACH } from "../space.ts";
import { explain, type JoinedRoom, type Seen } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { find, toast } from "./dom.ts";
import type { MaterialBar } from "./material-bar.ts";
import type { Shots } from "./shots.ts";

/** How often a held button acts again. Each is within the rate that the room allows. */
const REPEAT_MS = { build: 250, dig: 250, shoot: 400 };
const COIN_RETRY_MS = 1000;

type Tool = keyof typeof REPEAT_MS;
const TOOLS: Tool[] = ["build", "dig", "shoot"];
const ahead = new Vector3();

export class Hands {
  /** Marks the block under the crosshair. */
  readonly outline = new LineSegments(
    new EdgesGeometry(new BoxGeometry(1.006, 1.006, 1.006)),
    new LineBasicMaterial({ color: "#ffffff", transparent: true, opacity: 0.85 }),
  );
  readonly #room: JoinedRoom;
  readonly #camera: Camera;
  readonly #controls: Controls;
  readonly #bar: MaterialBar;
  readonly #shots: Shots;
  readonly #doorPrompt = find("door");
  readonly #usedAt = { build: 0, dig: 0, shoot: 0 };
  readonly #grabbedAt = new WeakMap<Seen, number>();

  constructor(room: JoinedRoom, camera: Camera, controls: Controls, bar: MaterialBar, shots: Shots) {
    this.#room = room;
    this.#camera = camera;
    this.#controls = controls;
    this.#bar = bar;
    this.#shots = shots;
    for (const tool of TOOLS) controls.onPress(tool, () => this.#use(tool));
    controls.onPress("goHome", () => room.call("goHome").catch(explain));
    controls.onPress("swing", () => {
      const door = this.#doorInReach();
      if (door) room.call("swing", { door }).catch(explain);
    });
  }

  update(): void {
    const block = this.#blockInReach();
    this.outline.visible = block !== undefined;
    if (block) this.outline.position.fromArray(block.cell).addScalar(0.5);

    const door = this.#doorInReach();
    this.#doorPrompt.hidden = !door;
    this.#doorPrompt.classList.toggle("open", door?.open === true);

    for (const tool of TOOLS) {
      if (this.#controls.down.has(tool) && performance.now() - this.#usedAt[tool] > REPEAT_MS[tool]) this.#use(tool);
    }
    if (this.#room.status === "connected") this.#grabCoins();
  }

  #ray(): [origin: Point, direction: Point] {
    return [pointOf(this.#camera.position), pointOf(this.#camera.getWorldDirection(ahead))];
  }

  #blockInReach() {
    const hit = this.#room.world.raycast(...this.#ray(), { maxDistance: REACH.block });
    return hit.status === "hit" && !hit.entity ? hit : undefined;
  }

  #doorInReach() {
    return this.#room.all("door").find((door) => distance(door, this.#camera.position) < REACH.door);
  }

  #use(tool: Tool): void {
    // The client would keep these commands for the reconnect or the portal's answer, and by then the player has forgotten them.
    if (this.#room.status !== "connected" || !this.#room.avatar) return;
    this.#usedAt[tool] = performance.now();
    if (tool === "shoot") this.#shoot();
    else this.#edit(tool);
  }

  #edit(tool: "build" | "dig"): void {
    const hit = this.#blockInReach();
    if (!hit) return;
    const outside = along(hit.cell, hit.normal, 1);
    if (tool === "dig") this.#room.call("dig", positionOf(hit.cell)).catch(explain);
    else this.#room.call("build", { ...outside, block: this.#bar.block }).catch(explain);
  }

  /** Sends the point under the crosshair, not a direction, which would miss if the room has the hero a step behind. */
  #shoot(): void {
    const room = this.#room;
    if (!room.avatar) return;
    const [origin, direction] = this.#ray();
    const wall = room.world.raycast(origin, direction, { maxDistance: REACH.shot });
    const wallRange = wall.status === "hit" ? wall.distance : REACH.shot;
    const ranges = [...room.all("hero"), ...room.all("creature")]
      .filter((target) => target !== room.avatar)
      .map((target) => rayBox(origin, direction, boxOf(target, room.pose(target))) ?? REACH.shot);
    const range = Math.min(wallRange, ...ranges);
    const at = along(origin, direction, range + 0.2);

    const hand = this.#camera.localToWorld(new Vector3(0.3, -0.25, -0.6));
    this.#shots.show(hand, at, room.avatar.hue, range < wallRange);
    room.call("shoot", { at }).then((tagged) => {
      if (tagged) find("crosshair").animate({ scale: [2.4, 1], rotate: ["45deg", "0deg"] }, 350);
    }, explain);
  }

  #grabCoins(): void {
    const now = performance.now();
    for (const coin of this.#room.all("coin")) {
      if (distance(coin, this.#camera.position) > REACH.coin) continue;
      if (now - (this.#grabbedAt.get(coin) ?? -COIN_RETRY_MS) < COIN_RETRY_MS) continue;
      this.#grabbedAt.set(coin, now);
      // A refusal means that someone else was quicker, which needs no message.
      this.#room.call("take", { coin }).then(
        () => toast(`+${coin.value} gold`),
        () => {},
      );
    }
  }
}
