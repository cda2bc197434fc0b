import { checkPoint } from "./boxes.ts";
import type { Grid } from "./grid.ts";
import { type Profile, profileOf } from "./profile.ts";
import type { Agent, Verdict } from "./types.ts";
import { standVerdict } from "./verdict.ts";

interface Entry {
  x: number;
  y: number;
  z: number;
  profile: Profile;
  /** The grid's version when the verdict was last known to hold. */
  version: number;
  verdict: Verdict;
}

/** The cache has 2 to this power slots. A new entry takes the place of the one in its slot. */
const SLOT_BITS = 11;

/** Recent verdicts, each served only while the chunks around it, the profile and the materials are as they were. */
export class VerdictCache {
  private readonly grid: Grid;
  private readonly entries: (Entry | undefined)[] = new Array(1 << SLOT_BITS).fill(undefined);

  constructor(grid: Grid) {
    this.grid = grid;
  }

  verdict(agent: Agent, px: number, py: number, pz: number): Verdict {
    const { grid } = this;
    const profile = profileOf(agent);
    if (!grid.contains(Math.floor(px), Math.floor(py), Math.floor(pz))) {
      checkPoint([px, py, pz], "A cell");
      return "solid";
    }
    const x = Math.floor(px) | 0;
    const y = Math.floor(py) | 0;
    const z = Math.floor(pz) | 0;
    const slot = Math.imul(x + y * 7919 + z * 104_729 + profile.cells * 613, 0x9e3779b1) >>> (32 - SLOT_BITS);
    const entry = this.entries[slot];
    if (entry && entry.x === x && entry.y === y && entry.z === z && entry.profile === profile && this.holds(entry)) {
      entry.version = grid.version;
      return entry.verdict;
    }
    const verdict = standVerdict(grid, profile, x, y, z);
    // A chunk can stop loading without any version changing.
    if (verdict !== "unknown") this.entries[slot] = { x, y, z, profile, version: grid.version, verdict };
    return verdict;
  }

  private holds({ x, y, z, profile, version }: Entry): boolean {
    const { grid } = this;
    if (version === grid.version) return true;
    if (version < grid.ruleVersion) return false;
    const sloped = profile.slope < 90;
    const side = profile.side + (sloped ? 1 : 0);
    const below = sloped ? profile.drop + 2 : 1;
    const above = Math.max(profile.cells - 1, sloped ? profile.step + 1 : 0);
    for (let cy = (y - below) >> 4; cy <= (y + above) >> 4; cy++) {
      for (let cz = (z - side) >> 4; cz <= (z + side) >> 4; cz++) {
        for (let cx = (x - side) >> 4; cx <= (x + side) >> 4; cx++) {
          const chunk = grid.chunkAt(cx, cy, cz);
          chunk.close(grid.version);
          if (chunk.version > version || chunk.missing === "loading") return false;
        }
      }
    }
    return true;
  }
}
