// The streak of a tag shot, and the sparks where it lands.
import { BoxGeometry, Group, Mesh, MeshBasicMaterial, Vector3 } from "three";
import { distance, type Position } from "../space.ts";
import { colorOf } from "./figures.ts";

const CUBE = new BoxGeometry();
const LIFE_SECONDS = 0.45;
/** A hidden tab draws no frames, so nothing fades there. Shots past this many are not shown. */
const MAX_SHOWN = 32;

interface Shot {
  readonly root: Group;
  readonly sparks: Group;
  readonly paint: MeshBasicMaterial;
}

export class Shots {
  readonly group = new Group();
  readonly #shown = new Set<Shot>();

  show(from: Position, to: Position, hue: number, hit: boolean): void {
    if (this.#shown.size >= MAX_SHOWN) return;
    const paint = new MeshBasicMaterial({ color: colorOf(hue, 66), transparent: true, depthWrite: false });
    const length = distance(from, to);
    const streak = new Mesh(CUBE, paint);
    streak.scale.set(0.04, 0.04, length);
    streak.position.z = length / 2;
    const sparks = new Group();
    for (let count = hit ? 18 : 5; count > 0; count--) {
      const spark = new Mesh(CUBE, paint);
      spark.position.randomDirection().multiplyScalar(0.25);
      spark.scale.setScalar(0.05);
      sparks.add(spark);
    }
    const root = new Group().add(streak, sparks);
    root.position.copy(to);
    root.lookAt(new Vector3().copy(from));
    this.group.add(root);
    this.#shown.add({ root, sparks, paint });
  }

  clear(): void {
    this.update(LIFE_SECONDS);
  }

  update(dt: number): void {
    for (const shot of this.#shown) {
      shot.paint.opacity -= dt / LIFE_SECONDS;
      shot.sparks.scale.addScalar(dt * 7);
      if (shot.paint.opacity > 0) continue;
      shot.root.removeFromParent();
      shot.paint.dispose();
      this.#shown.delete(shot);
    }
  }
}
