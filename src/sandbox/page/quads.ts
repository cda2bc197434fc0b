import type { Point } from "edgeroom/voxel";
import { BufferGeometry, type Color, Float32BufferAttribute } from "three";

/** A rectangle that faces along an axis. */
interface Quad {
  axis: number;
  /** 1 when it faces up the axis, and -1 when it faces down it. */
  sign: number;
  corner: number[];
  /** Its extent along the next axis, and along the one after that. */
  width: number;
  height: number;
  /** The brightness at each of `CORNERS`. */
  light: number[];
  color: Color;
  pattern: number;
}

export const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

const TRIANGLES = [0, 1, 2, 0, 2, 3];
const EVEN_LIGHT = [1, 1, 1, 1];

/** Collects quads into one geometry. A vertex's light travels as the alpha of its colour. */
export class Quads {
  readonly #positions: number[] = [];
  readonly #normals: number[] = [];
  readonly #colors: number[] = [];
  readonly #patterns: number[] = [];
  readonly #indices: number[] = [];

  add({ axis, sign, corner, width, height, light, color, pattern }: Quad): void {
    const first = this.#patterns.length;
    for (let index = 0; index < 4; index++) {
      const at = this.#positions.length;
      this.#positions.push(corner[0], corner[1], corner[2]);
      this.#positions[at + ((axis + 1) % 3)] += CORNERS[index][0] * width;
      this.#positions[at + ((axis + 2) % 3)] += CORNERS[index][1] * height;
      this.#normals.push(0, 0, 0);
      this.#normals[at + axis] = sign;
      this.#colors.push(color.r, color.g, color.b, light[index]);
      this.#patterns.push(pattern);
    }
    // Split along the brighter diagonal, or a dark corner would streak across the whole face.
    const turn = light[0] + light[2] < light[1] + light[3] ? 1 : 0;
    for (const vertex of TRIANGLES) this.#indices.push(first + ((4 + turn + sign * vertex) % 4));
  }

  /** A small upright box, standing on the centre of its base. */
  addPost([x, y, z]: Point, side: number, tall: number, color: Color): void {
    const size = [side, tall, side];
    for (let axis = 0; axis < 3; axis++) {
      for (const sign of axis === 1 ? [1] : [-1, 1]) {
        const corner = [x - side / 2, y, z - side / 2];
        if (sign > 0) corner[axis] += size[axis];
        const [width, height] = [size[(axis + 1) % 3], size[(axis + 2) % 3]];
        this.add({ axis, sign, corner, width, height, light: EVEN_LIGHT, color, pattern: 0 });
      }
    }
  }

  toGeometry(): BufferGeometry {
    return new BufferGeometry()
      .setAttribute("position", new Float32BufferAttribute(this.#positions, 3))
      .setAttribute("normal", new Float32BufferAttribute(this.#normals, 3))
      .setAttribute("color", new Float32BufferAttribute(this.#colors, 4))
      .setAttribute("pattern", new Float32BufferAttribute(this.#patterns, 1))
      .setIndex(this.#indices);
  }
}
