// The blocks' textures, drawn here so that the page loads no images. Each is a grey that a material's colour tints.
import { DataArrayTexture, LinearMipmapLinearFilter, NearestFilter, RedFormat, RepeatWrapping } from "three";

const SIZE = 16;

/** A repeatable number in [0, 1) for a pair of integers. */
export function speckle(x: number, y: number): number {
  const wave = Math.sin(x * 127.1 + y * 311.7 + 1.3) * 43758.5453;
  return wave - Math.floor(wave);
}

const PATTERNS = {
  smooth: (x: number, y: number) => 0.97 + 0.03 * speckle(x >> 1, y >> 1),
  grain: (x: number, y: number) => 0.87 + 0.13 * speckle(x >> 1, y >> 1),
  foliage: (x: number, y: number) => 0.66 + 0.34 * Math.sqrt(speckle(x >> 1, y >> 1)),
  bark: (x: number, y: number) => 0.68 + 0.22 * speckle(x >> 1, 0) + 0.1 * speckle(x >> 1, y >> 2),
  boards: (x: number, y: number) =>
    y % 4 === 0 || x === ((y >> 2) * 7) % SIZE ? 0.68 : 0.84 + 0.1 * speckle(0, y >> 2) + 0.06 * speckle(x >> 2, y),
  bricks(x: number, y: number) {
    const shifted = (x + (y & 4)) % SIZE;
    return y % 4 === 0 || shifted % 8 === 0 ? 0.66 : 0.82 + 0.18 * speckle(shifted >> 3, y >> 2);
  },
  /** Glass reads its pattern as opacity: a frame and a glint. */
  pane(x: number, y: number) {
    if (Math.min(x, y) === 0 || Math.max(x, y) === SIZE - 1) return 0.8;
    return (y - x === 7 || y - x === 4) && y > 8 && y < 14 ? 0.6 : 0.2;
  },
};

export type Pattern = keyof typeof PATTERNS;

export const patternIndex = (pattern: Pattern): number => Object.keys(PATTERNS).indexOf(pattern);

/** A layer for each pattern. Unlike an atlas it repeats, so one quad can cover many cells. */
export function createPatternTexture(): DataArrayTexture {
  const painters = Object.values(PATTERNS);
  const texels = Uint8Array.from({ length: SIZE * SIZE * painters.length }, (_, index) => {
    const row = Math.floor(index / SIZE);
    return 255 * painters[Math.floor(row / SIZE)](index % SIZE, row % SIZE);
  });
  return Object.assign(new DataArrayTexture(texels, SIZE, SIZE, painters.length), {
    format: RedFormat,
    wrapS: RepeatWrapping,
    wrapT: RepeatWrapping,
    magFilter: NearestFilter,
    minFilter: LinearMipmapLinearFilter,
    generateMipmaps: true,
    needsUpdate: true,
  });
}
