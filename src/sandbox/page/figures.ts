// What each entity looks like: a few boxes, standing on the origin and facing -z.

import type { Point } from "edgeroom/voxel";
import {
  BoxGeometry,
  CylinderGeometry,
  Group,
  MathUtils,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  type Object3D,
} from "three";
import { materials } from "../game.ts";
import { PORTAL_SIZE } from "../space.ts";
import type { Seen } from "./drawable.ts";

export interface Figure {
  readonly parts: Object3D[];
  /** `pace` runs from 0, standing still, to 1. */
  animate(seconds: number, pace: number, dt: number): void;
}

const CUBE = new BoxGeometry();
const DISC = new CylinderGeometry(0.3, 0.3, 0.08, 12).rotateX(Math.PI / 2);
const GOLD = new MeshLambertMaterial({ color: "#ffc933", emissive: "#a86a00" });
const GLOW = new MeshBasicMaterial({ color: "#9b5cff", transparent: true, opacity: 0.8 });
const SPARK = new MeshBasicMaterial({ color: "#f3e4ff" });
const INK = "#2b2733";
const paints = new Map<string, MeshLambertMaterial>();

export const colorOf = (hue: number, lightness = 58): string => `hsl(${hue}, 72%, ${lightness}%)`;

function box(color: string, size: Point, centre: Point): Mesh {
  const paint = paints.get(color) ?? new MeshLambertMaterial({ color });
  paints.set(color, paint);
  const mesh = new Mesh(CUBE, paint);
  mesh.scale.set(...size);
  mesh.position.set(...centre);
  mesh.receiveShadow = true;
  return mesh;
}

/** Parts that turn together about a point. */
function joint(at: Point, ...parts: Object3D[]): Group {
  const group = new Group().add(...parts);
  group.position.set(...at);
  return group;
}

const pair = <T>(make: (side: number) => T): T[] => [make(-1), make(1)];

function swing(limbs: Group[], angle: number): void {
  for (const [index, limb] of limbs.entries()) limb.rotation.x = index % 2 ? angle : -angle;
}

function hero(entity: { readonly hue: number; readonly boat: unknown }): Figure {
  const { hue } = entity;
  const [shirt, dark, skin] = [colorOf(hue), colorOf(hue, 36), "#f2c9a0"];
  const legs = pair((side) => joint([side * 0.13, 0.66, 0], box("#3b4463", [0.22, 0.66, 0.24], [0, -0.33, 0])));
  const arms = pair((side) =>
    joint(
      [side * 0.35, 1.24, 0],
      box(shirt, [0.17, 0.42, 0.2], [0, -0.17, 0]),
      box(skin, [0.15, 0.2, 0.17], [0, -0.48, 0]),
    ),
  );
  const body = [
    box(shirt, [0.52, 0.64, 0.3], [0, 0.98, 0]),
    box(skin, [0.48, 0.42, 0.46], [0, 1.51, 0]),
    box(dark, [0.52, 0.16, 0.5], [0, 1.74, 0]),
    box(dark, [0.52, 0.05, 0.18], [0, 1.685, -0.33]),
    ...pair((side) => box(INK, [0.07, 0.1, 0.02], [side * 0.11, 1.53, -0.235])),
  ];
  return {
    parts: [...body, ...legs, ...arms],
    animate(seconds, pace) {
      if (entity.boat) {
        for (const leg of legs) leg.rotation.x = 1.4;
        for (const arm of arms) arm.rotation.x = 0.6;
        return;
      }
      swing(legs, Math.sin(seconds * 10) * 0.8 * pace);
      swing(arms, Math.sin(seconds * 10) * -0.7 * pace);
    },
  };
}

function sheep(): Figure {
  const [wool, face] = ["#fbf7ee", "#5b4d4a"];
  const leg = (x: number, z: number) => joint([x, 0.36, z], box(face, [0.13, 0.36, 0.13], [0, -0.18, 0]));
  const legs = [...pair((side) => leg(side * 0.2, -0.28)), ...pair((side) => leg(side * -0.2, 0.3))];
  const head = joint(
    [0, 0.72, -0.42],
    box(face, [0.3, 0.32, 0.34], [0, 0.04, -0.16]),
    box(wool, [0.36, 0.14, 0.28], [0, 0.23, -0.1]),
    box(face, [0.56, 0.07, 0.1], [0, 0.12, -0.08]),
    ...pair((side) => box(wool, [0.05, 0.05, 0.02], [side * 0.08, 0.09, -0.335])),
  );
  return {
    parts: [box(wool, [0.68, 0.56, 0.92], [0, 0.62, 0]), box(wool, [0.16, 0.16, 0.12], [0, 0.74, 0.5]), head, ...legs],
    animate(seconds, pace) {
      swing(legs, Math.sin(seconds * 8) * 0.6 * pace);
      head.rotation.x = (pace - 1) * (0.7 + 0.1 * Math.sin(seconds * 5));
    },
  };
}

/** The body that the duck and the bird share. */
function fowl(at: Point, feathers: string): Group {
  return joint(
    at,
    box(feathers, [0.4, 0.3, 0.58], [0, 0.1, 0]),
    box(feathers, [0.26, 0.1, 0.22], [0, 0.24, 0.34]),
    box(feathers, [0.27, 0.28, 0.27], [0, 0.36, -0.24]),
    box("#ff8a2b", [0.16, 0.07, 0.16], [0, 0.32, -0.44]),
    box(INK, [0.28, 0.05, 0.05], [0, 0.41, -0.3]),
  );
}

function duck(): Figure {
  const body = fowl([0, 0.78, 0], "#ffe066");
  return {
    parts: [body],
    animate(seconds) {
      body.rotation.set(Math.sin(seconds * 2.1) * 0.07, 0, Math.sin(seconds * 1.6) * 0.07);
    },
  };
}

function bird(): Figure {
  const wings = pair((side) => joint([side * 0.18, 0.2, 0], box("#b3303a", [0.6, 0.04, 0.36], [side * 0.3, 0, 0])));
  return {
    parts: [fowl([0, 0.25, 0], "#f0524f").add(...wings)],
    animate(seconds) {
      wings[0].rotation.z = Math.sin(seconds * 11) * 0.7;
      wings[1].rotation.z = -wings[0].rotation.z;
    },
  };
}

function coin(value: number): Figure {
  const disc = new Mesh(DISC, GOLD);
  disc.scale.setScalar(1 + Math.log10(value) * 0.5);
  return {
    parts: [disc],
    animate(seconds) {
      disc.rotation.y = seconds * 2;
      disc.position.y = Math.sin(seconds * 2.4) * 0.08;
    },
  };
}

function door(entity: { readonly open: boolean }): Figure {
  const leaves = pair((side) =>
    joint(
      [side * 0.95, 0, 0.2],
      box(materials.door.color, [0.98, 3, 0.12], [side * -0.45, 1.5, 0]),
      box("#46aaa2", [0.6, 1.1, 0.16], [side * -0.45, 2.15, 0]),
      box("#46aaa2", [0.6, 0.8, 0.16], [side * -0.45, 0.7, 0]),
      box("#ffd166", [0.1, 0.1, 0.26], [side * -0.82, 1.35, 0]),
    ),
  );
  return {
    parts: leaves,
    animate(_seconds, _pace, dt) {
      leaves[0].rotation.y = MathUtils.damp(leaves[0].rotation.y, entity.open ? Math.PI / 2 : 0, 9, dt);
      leaves[1].rotation.y = -leaves[0].rotation.y;
    },
  };
}

function portal(): Figure {
  const { width, height } = PORTAL_SIZE;
  const stone = materials.basalt.color;
  const veil = new Mesh(CUBE, GLOW);
  veil.scale.set(width, height, 0.08);
  veil.position.y = height / 2;
  const sparks = Array.from({ length: 14 }, () => new Mesh(CUBE, SPARK));
  return {
    parts: [
      ...pair((side) => box(stone, [0.4, height, 0.5], [side * (width / 2 + 0.2), height / 2, 0])),
      box(stone, [width + 1.3, 0.45, 0.7], [0, height + 0.22, 0]),
      box("#ffd166", [0.4, 0.6, 0.8], [0, height + 0.22, 0]),
      veil,
      ...sparks,
    ],
    animate(seconds) {
      for (const [index, spark] of sparks.entries()) {
        const reach = 1 - ((seconds * 0.25 + index / sparks.length) % 1);
        const angle = index * 2.4 + seconds;
        spark.position.set(Math.cos(angle) * reach * width * 0.45, (0.5 + Math.sin(angle) * reach * 0.45) * height, 0);
        spark.scale.set(0.04 + 0.1 * reach, 0.04 + 0.1 * reach, 0.14);
      }
    },
  };
}

/** A paddle boat. Its floor is just above the water, which would otherwise show inside it. */
function boat(): Figure {
  const [paint, trim, wood] = ["#d9534a", "#f6ecd8", materials.planks.color];
  const plank = (size: Point, [x, z]: [number, number]) => [
    box(paint, size, [x, 0, z]),
    box(trim, [size[0] + 0.04, 0.07, size[2] + 0.04], [x, size[1] / 2 + 0.03, z]),
  ];
  const blades = [0, 1, 2].map((index) => box(wood, [0.2, 0.84, 0.06], [0, 0, 0]).rotateX((index * Math.PI) / 3));
  const wheels = pair((side) => joint([side * 1.1, 0.08, 0.45], ...blades.map((blade) => blade.clone())));
  const pennant = joint([0, 0.86, -1.27], box("#ffd166", [0.02, 0.15, 0.28], [0, 0, 0.15]));
  return {
    parts: [
      box(wood, [1.76, 0.2, 1.74], [0, -0.16, 0.25]),
      box(wood, [1.76, 0.1, 0.44], [0, 0.1, 0.56]),
      ...pair((side) => plank([0.1, 0.56, 1.9], [side * 0.92, 0.25])).flat(),
      ...plank([1.74, 0.56, 0.1], [0, 1.15]),
      ...plank([1.74, 0.56, 0.26], [0, -0.72]),
      ...plank([1.16, 0.6, 0.26], [0, -0.97]),
      ...plank([0.56, 0.64, 0.26], [0, -1.23]),
      box(materials.log.color, [0.04, 0.62, 0.04], [0, 0.65, -1.27]),
      pennant,
      ...wheels,
    ],
    animate(seconds, pace, dt) {
      pennant.rotation.y = 0.9 * (1 - pace * 0.5) + Math.sin(seconds * 5) * 0.25;
      for (const wheel of wheels) wheel.rotation.x -= pace * 7 * dt;
    },
  };
}

export function figureOf(entity: Seen): Figure {
  switch (entity.type) {
    case "hero":
      return hero(entity);
    case "creature":
      return { sheep, duck, bird }[entity.kind]();
    case "coin":
      return coin(entity.value);
    case "door":
      return door(entity);
    case "boat":
      return boat();
    case "portal":
      return portal();
  }
}
