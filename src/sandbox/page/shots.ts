// The streak of a tag shot and the sparks where it lands, and the puff of a snowball.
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
    const shot = this.#burst(to, colorOf(hue, 66), hit ? 18 : 5);
    if (!shot) return;
    const length = distance(from, to);
    const streak = new Mesh(CUBE, shot.paint);
    streak.scale.set(0.04, 0.04, length);
    streak.position.z = length / 2;
    shot.root.add(streak).lookAt(new Vector3().copy(from));
  }

  puff(at: Position): void {
    this.#burst(at, "#ffffff", 16);
  }

  #burst(at: Position, color: string, sparkCount: number): Shot | undefined {
    if (this.#shown.size >= MAX_SHOWN) return undefined;
    const paint = new MeshBasicMaterial({ color, transparent: true, depthWrite: false });
    const sparks = new Group();
    for (let count = 0; count < sparkCount; count++) {
      const spark = new Mesh(CUBE, paint);
      spark.position.randomDirection().multiplyScalar(0.25);
      spark.scale.setScalar(0.05);
      sparks.add(spark);
    }
    const shot = { root: new Group().add(sparks), sparks, paint };
    shot.root.position.copy(at);
    this.group.add(shot.root);
    this.#shown.add(shot);
    return shot;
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
