// Where a replay is seen from: behind a chosen hero, or from wherever the watcher flies to.
import { type Camera, MathUtils, Vector3 } from "three";
import { eyeOf, type Position, pointOf, positionOf } from "../space.ts";
import { BOUNDS, SPAWN_POINT } from "../village.ts";
import type { Controls } from "./controls.ts";
import { find } from "./dom.ts";
import type { SandboxReplay } from "./drawable.ts";

/** Above and behind the place where players arrive. */
const LOOKOUT = { x: SPAWN_POINT.x + 0.5, y: 13, z: SPAWN_POINT.z + 11 };
const OPENING_PITCH = -0.42;
const CELLS_PER_SECOND = 16;
const FOLLOW_DISTANCE = 6;
const WALL_CLEARANCE = 0.3;
const [LOWEST, HIGHEST] = [positionOf(BOUNDS.min), positionOf(BOUNDS.max)].map((at) => new Vector3().copy(at));
const backwards = new Vector3();

export class ReplayCamera {
  readonly #replay: SandboxReplay;
  readonly #camera: Camera;
  readonly #controls: Controls;
  readonly #choice = find("replay-follow", HTMLSelectElement);
  /** By player, so that a choice outlasts a hero who leaves and comes back. None is removed, so none moves in an open list. */
  readonly #options = new Map<string, HTMLOptionElement>();
  readonly #target = new Vector3();

  constructor(replay: SandboxReplay, camera: Camera, controls: Controls) {
    this.#replay = replay;
    this.#camera = camera;
    this.#controls = controls;
    camera.position.copy(LOOKOUT);
    controls.yaw = 0;
    controls.pitch = OPENING_PITCH;
    this.#choice.replaceChildren(new Option("Look on", ""));
    replay.on("spawn", (entity) => entity.type === "hero" && this.#offer(entity));
    replay.on("despawn", (entity) => entity.type === "hero" && this.#offer(entity));
    replay.on("change", (entity, fields) => entity.type === "hero" && fields.includes("name") && this.#offer(entity));
  }

  update(dt: number): void {
    const hero = this.#heroOf(this.#choice.value);
    this.#camera.rotation.set(this.#controls.pitch, this.#controls.yaw, 0);
    backwards.set(0, 0, 1).applyQuaternion(this.#camera.quaternion);
    document.body.classList.toggle("following", hero !== undefined);
    if (hero) this.#follow(eyeOf(this.#replay.pose(hero)), dt);
    else this.#fly(dt);
    this.#camera.updateMatrixWorld();
  }

  #heroOf(playerId: string) {
    return this.#replay.all("hero").find(({ ownerId }) => ownerId === playerId);
  }

  #offer({ ownerId: playerId, name }: { ownerId: string | null; name: string }): void {
    if (playerId === null) return;
    const option = this.#options.get(playerId) ?? this.#choice.appendChild(new Option("", playerId));
    this.#options.set(playerId, option);
    // One seek can take away a player's hero and bring another, in either order.
    const hero = this.#heroOf(playerId);
    option.text = hero ? `Follow ${hero.name}` : `${name} (not here)`;
  }

  #follow({ x, y, z }: Position, dt: number): void {
    const target = this.#target;
    // Easing hides the jolt of a step or a jump.
    target.set(x, Math.abs(y - target.y) < 2 ? MathUtils.damp(target.y, y, 10, dt) : y, z);
    const wall = this.#replay.world.raycast(pointOf(target), pointOf(backwards), { maxDistance: FOLLOW_DISTANCE });
    const reach = (wall.status === "hit" ? wall.distance : FOLLOW_DISTANCE) - WALL_CLEARANCE;
    this.#camera.position.copy(target).addScaledVector(backwards, Math.max(0, reach));
  }

  /** Forwards is where the camera looks, so looking up or down is the way to climb or sink. */
  #fly(dt: number): void {
    const { heading, yaw } = this.#controls;
    const back = heading.dx * Math.sin(yaw) + heading.dz * Math.cos(yaw);
    const velocity = { x: heading.dx, y: back * backwards.y, z: heading.dz };
    this.#camera.position.addScaledVector(velocity, CELLS_PER_SECOND * dt).clamp(LOWEST, HIGHEST);
  }
}
