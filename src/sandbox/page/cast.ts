// Keeps a figure on the stage for each entity that the room discloses, and a name tag over each other player.
import { type Camera, CircleGeometry, Group, MathUtils, Mesh, MeshBasicMaterial, Vector3 } from "three";
import { distance, type Position, pointOf } from "../space.ts";
import { create, setText } from "./dom.ts";
import { type DrawableRoom, isSeen, type Seen } from "./drawable.ts";
import { colorOf, type Figure, figureOf } from "./figures.ts";

interface Actor {
  readonly figure: Figure;
  readonly root: Group;
  readonly shadow: Mesh;
  readonly tag: HTMLElement | undefined;
  pace: number;
}

const BLOT = new CircleGeometry(0.45, 16).rotateX(-Math.PI / 2);
const SHADE = new MeshBasicMaterial({ color: "#102030", opacity: 0.22, transparent: true, depthWrite: false });
const TAG_HEIGHT = 2.1;
const TAG_RANGE = 60;
const onScreen = new Vector3();

export class Cast {
  readonly group = new Group();
  readonly #room: DrawableRoom;
  readonly #tags: HTMLElement;
  readonly #actors = new Map<Seen, Actor>();

  constructor(room: DrawableRoom, tags: HTMLElement) {
    this.#tags = tags;
    this.#room = room;
    room.on("spawn", (entity) => isSeen(entity) && this.#enter(entity));
    room.on("despawn", (entity) => isSeen(entity) && this.#exit(entity));
  }

  update(camera: Camera, seconds: number, dt: number): void {
    for (const [entity, actor] of this.#actors) {
      const { root, figure, tag } = actor;
      // `pose` is all the netcode that drawing needs: it interpolates between the room's ticks.
      const pose = this.#room.pose(entity);
      const speed = Math.hypot(pose.x - root.position.x, pose.z - root.position.z) / dt;
      actor.pace = MathUtils.damp(actor.pace, Math.min(1, speed / 1.5), 10, dt);
      root.position.copy(pose);
      // A seat turns with the boat as it is posed, so the boat and those in it cannot be eased round.
      const boat = entity.type === "boat" ? entity : entity.type === "hero" ? this.#room.get(entity.boat) : undefined;
      if (boat) {
        root.rotation.y = this.#room.pose(boat).yaw;
      } else if ("yaw" in pose) {
        const turn = MathUtils.euclideanModulo(pose.yaw - root.rotation.y + Math.PI, 2 * Math.PI) - Math.PI;
        root.rotation.y += MathUtils.damp(0, turn, 14, dt);
      }
      figure.animate(seconds + entity.id, actor.pace, dt);
      if (boat || entity.type === "door" || entity.type === "portal") actor.shadow.visible = false;
      else this.#dropShadow(actor.shadow, pose);
      if (tag && entity.type === "hero")
        placeTag(tag, entity.away ? `${entity.name} (away)` : entity.name, pose, camera);
    }
  }

  clear(): void {
    for (const entity of this.#actors.keys()) this.#exit(entity);
  }

  #enter(entity: Seen): void {
    if (entity.type === "hero" && entity.ownerId === this.#room.playerId) return;
    const figure = figureOf(entity);
    const shadow = Object.assign(new Mesh(BLOT, SHADE), { visible: false });
    const root = new Group().add(...figure.parts, shadow);
    const tag = entity.type === "hero" ? create("div", "tag", "", colorOf(entity.hue)) : undefined;
    if (tag) this.#tags.append(tag);
    this.group.add(root);
    this.#actors.set(entity, { figure, root, shadow, tag, pace: 0 });
  }

  #exit(entity: Seen): void {
    const actor = this.#actors.get(entity);
    actor?.root.removeFromParent();
    actor?.tag?.remove();
    this.#actors.delete(entity);
  }

  #dropShadow(shadow: Mesh, feet: Position): void {
    const [x, y, z] = pointOf(feet);
    const ground = this.#room.world.raycast([x, y + 0.1, z], [0, -1, 0], { maxDistance: 12 });
    shadow.visible = ground.status === "hit";
    if (ground.status !== "hit") return;
    shadow.position.y = 0.12 - ground.distance;
    shadow.scale.setScalar(1 / (1 + ground.distance * 0.4));
  }
}

function placeTag(tag: HTMLElement, text: string, feet: Position, camera: Camera): void {
  onScreen.set(feet.x, feet.y + TAG_HEIGHT, feet.z).project(camera);
  tag.hidden = Math.abs(onScreen.z) > 1 || distance(feet, camera.position) > TAG_RANGE;
  setText(tag, text);
  tag.style.translate = `${((1 + onScreen.x) / 2) * innerWidth}px ${((1 - onScreen.y) / 2) * innerHeight}px`;
}
