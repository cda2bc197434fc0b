// What the player does to the world: aiming, building, digging, shooting, throwing and taking coins.

import { RoomError } from "edgeroom";
import { type Point, rayBox } from "edgeroom/voxel";
import { BoxGeometry, type Camera, EdgesGeometry, LineBasicMaterial, LineSegments, Vector3 } from "three";
import { along, boxOf, distance, pointOf, positionOf, REACH } from "../space.ts";
import { checkOnline, explain, type JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { find, toast } from "./dom.ts";
import type { Seen } from "./drawable.ts";
import type { MaterialBar } from "./material-bar.ts";
import type { Shots } from "./shots.ts";

/** How often a held button acts again. Each is within the rate that the room allows. */
const REPEAT_MS = { build: 250, dig: 250, shoot: 400, throw: 500 };
/** A coin that the room has refused comes back, and would flicker if it were grabbed again at once. */
const COIN_RETRY_MS = 1000;
/** A ball is thrown a little high, so that it falls through the crosshair about 10 cells away. */
const THROW_LIFT = 0.13;

type Tool = keyof typeof REPEAT_MS;
const TOOLS: Tool[] = ["build", "dig", "shoot", "throw"];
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
  readonly #usedAt = { build: 0, dig: 0, shoot: 0, throw: 0 };
  readonly #refusedAt = new WeakMap<Seen, number>();

  constructor(room: JoinedRoom, camera: Camera, controls: Controls, bar: MaterialBar, shots: Shots) {
    this.#room = room;
    this.#camera = camera;
    this.#controls = controls;
    this.#bar = bar;
    this.#shots = shots;
    for (const tool of TOOLS) controls.onPress(tool, () => this.#use(tool));
    controls.onPress("goHome", () => checkOnline(room) && room.call("goHome").catch(explain));
  }

  update(): void {
    const block = this.#blockInReach();
    this.outline.visible = block !== undefined;
    if (block) this.outline.position.fromArray(block.cell).addScalar(0.5);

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

  #use(tool: Tool): void {
    // While offline or in the portal, the client would hold the command and run it much later, as a surprise.
    if (this.#room.status !== "connected" || !this.#room.avatar) return;
    this.#usedAt[tool] = performance.now();
    if (tool === "shoot") this.#shoot();
    else if (tool === "throw") this.#throw();
    else this.#edit(tool);
  }

  #edit(tool: "build" | "dig"): void {
    const hit = this.#blockInReach();
    if (!hit) return;
    const outside = along(hit.cell, hit.normal, 1);
    if (tool === "dig") this.#room.call("dig", positionOf(hit.cell)).catch(explain);
    else this.#room.call("build", { ...outside, block: this.#bar.block }).catch(explain);
  }

  #throw(): void {
    const [, [x, y, z]] = this.#ray();
    this.#room.call("throwSnowball", { direction: { x, y: y + THROW_LIFT, z } }).catch(explain);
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
      if (now - (this.#refusedAt.get(coin) ?? -COIN_RETRY_MS) < COIN_RETRY_MS) continue;
      toast(`+${coin.value} gold`);
      this.#room.call("take", { coin }).catch((error) => {
        this.#refusedAt.set(coin, performance.now());
        if (error instanceof RoomError && error.code === "stale_entity") toast("Someone else was quicker.");
        else explain(error);
      });
    }
  }
}
