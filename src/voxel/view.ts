import { WORK } from "../base/work.ts";
import { Grid } from "./grid.ts";
import { Search } from "./path.ts";
import { type SearchPin, SlicedSearch } from "./path-slices.ts";
import { raycast } from "./ray.ts";
import { sweep } from "./sweep.ts";
import type {
  Agent,
  Box,
  MoveVerdict,
  Occupant,
  Path,
  PathOptions,
  PathSearch,
  Point,
  RayOptions,
  RayResult,
  ReadonlyWorld,
  SweepResult,
  Verdict,
} from "./types.ts";
import { moveVerdict } from "./verdict.ts";
import { VerdictCache } from "./verdict-cache.ts";

/** The public queries, which a live world and a pinned one answer alike. */
export abstract class View<M extends string = string> extends Grid<M> implements ReadonlyWorld<M> {
  protected verdicts: VerdictCache | undefined = undefined;

  abstract pin(): View<M> & SearchPin;

  raycast(from: Point, direction: Point, options: RayOptions): RayResult {
    this.work.units += WORK.query;
    return raycast(this, from, direction, options);
  }

  sweep(box: Box & Partial<Occupant>, motion: Point): SweepResult {
    this.work.units += WORK.query;
    return sweep(this, box, motion);
  }

  verdict(agent: Agent, x: number, y: number, z: number): Verdict {
    this.work.units += WORK.query;
    this.verdicts ??= new VerdictCache(this);
    return this.verdicts.verdict(agent, x, y, z);
  }

  moveVerdict(agent: Agent, from: Point, to: Point): MoveVerdict {
    this.work.units += WORK.query;
    return moveVerdict(this, agent, from, to);
  }

  findPath(agent: Agent, from: Point, to: Point, options?: PathOptions): Path {
    const search = new Search(this, agent, from, to, options);
    return search.advance(Infinity) ?? search.end("partial");
  }

  startPath(agent: Agent, from: Point, to: Point, options?: PathOptions): PathSearch {
    const pin = this.pin();
    return new SlicedSearch(pin, () => new Search(pin, agent, from, to, options));
  }
}
