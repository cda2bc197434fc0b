// Draws the snowballs. The room's word on a hit comes a round trip after the ball was drawn there, and by then it would be
// cells past its target. So a ball bursts as soon as it is seen to meet something. The knock is still the room's to give.
import type { ClientEntity } from "edgeroom/client";
import { Group, IcosahedronGeometry, Mesh, MeshLambertMaterial } from "three";
import type { SandboxGame } from "../game.ts";
import { firstStruck, isSpared, SNOWBALL } from "../snowball.ts";
import { boxOf, distance, type Position } from "../space.ts";
import type { DrawableRoom } from "./drawable.ts";
import type { Shots } from "./shots.ts";

type Ball = ClientEntity<SandboxGame, "snowball">;

const LUMP = new IcosahedronGeometry(SNOWBALL.radius, 1);
const SNOW = new MeshLambertMaterial({ color: "#ffffff", emissive: "#66788c", flatShading: true });
/** A ball that is nearer to the eye than this is drawn smaller, or it would fill the view as it leaves the hand. */
const FULL_SIZE_FROM = 2.5;

export class Snowballs {
  readonly group = new Group();
  readonly #room: DrawableRoom;
  readonly #shots: Shots;
  /** By the object, since a thrown ball's id changes when the room confirms it. */
  readonly #meshes = new Map<Ball, Mesh>();

  constructor(room: DrawableRoom, shots: Shots) {
    this.#room = room;
    this.#shots = shots;
    room.on("spawn", (entity) => entity.type === "snowball" && this.#add(entity));
    room.on("despawn", (entity, reason) => entity.type === "snowball" && this.#remove(entity, reason === "destroyed"));
  }

  update(eye: Position): void {
    // A replay does not guess at hits: it has no lag to hide, and may go back to before a burst.
    const guesses = this.#room.playerId !== undefined;
    for (const [ball, mesh] of this.#meshes) {
      const pose = this.#room.pose(ball);
      // A ball's first frame has no earlier one to draw a line from.
      const bursts = pose.ticksLeft === 0 || (mesh.visible && this.#strikes(ball, mesh.position, pose));
      mesh.position.copy(pose);
      mesh.scale.setScalar(Math.min(distance(pose, eye) / FULL_SIZE_FROM, 1));
      mesh.visible = true;
      if (bursts && guesses) this.#remove(ball, true);
    }
  }

  #strikes(ball: Ball, from: Position, to: Position): boolean {
    const room = this.#room;
    const heroes = room.all("hero");
    const thrower = heroes.find(({ ownerId }) => ownerId === ball.ownerId);
    const targets = [...heroes, ...room.all("creature")].filter((body) => !isSpared(body, thrower));
    return firstStruck(from, to, targets, (body) => boxOf(body, room.pose(body))) !== undefined;
  }

  #add(ball: Ball): void {
    const mesh = Object.assign(new Mesh(LUMP, SNOW), { visible: false });
    this.#meshes.set(ball, mesh);
    this.group.add(mesh);
  }

  #remove(ball: Ball, bursts: boolean): void {
    const mesh = this.#meshes.get(ball);
    if (bursts && mesh?.visible) this.#shots.puff(mesh.position);
    mesh?.removeFromParent();
    this.#meshes.delete(ball);
  }
}
