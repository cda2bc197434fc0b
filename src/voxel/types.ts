/** `[x, y, z]`, with Y up. A point belongs to the cell that `Math.floor` gives. */
export type Point = readonly [x: number, y: number, z: number];

/** Inclusive cells for bounds, fills and overlays; exact corners for `sweep` and `rayBox`. */
export interface Box {
  /** Its lowest corner. */
  readonly min: Point;
  /** Its highest corner. */
  readonly max: Point;
}

/** What a cell is made of. The four predicates are independent: glass is solid and not opaque, smoke the reverse. */
export interface Material<M extends string = string> {
  /** One of the game's names, `"air"`, or a name that an import added. */
  readonly name: M | "air" | (string & {});
  /** It stops bodies and sweeps. */
  readonly solid: boolean;
  /** A body swims in it. */
  readonly fluid: boolean;
  /** Paths avoid it, unless the agent is `hazardProof`. */
  readonly hazard: boolean;
  /** It stops a ray whose `stopAt` is `"opaque"`. */
  readonly opaque: boolean;
  /** `"#rrggbb"`. */
  readonly color: string;
}

/** A material as a game defines it. Flags default to false. */
export type MaterialOptions = Partial<Omit<Material, "name">>;

/** One of a material's four flags. */
export type Predicate = "solid" | "fluid" | "hazard" | "opaque";

/** A body's size and abilities, in cells. It stands centred in its cell, and its box is square from above. */
export interface Agent {
  /** Half the width of its box. */
  readonly radius: number;
  /** From its feet to the top of its box. */
  readonly height: number;
  /** The most that one move climbs. Default 1. */
  readonly step?: number;
  /** The most that one move of a path descends. Default 3. */
  readonly drop?: number;
  /** The steepest ground that it stands on, in degrees. Default 90. */
  readonly slope?: number;
  /** It may enter fluids. */
  readonly swim?: boolean;
  /** It needs no ground, and does not fall. */
  readonly fly?: boolean;
  /** Its paths may cross hazards. */
  readonly hazardProof?: boolean;
  /** For `walk`: cells a second. Default 5. */
  readonly speed?: number;
  /** For `walk`: how high a jump lifts the feet. Default 1.25. */
  readonly jumpHeight?: number;
  /** For `walk`: cells a second squared. Default 25. */
  readonly gravity?: number;
  /**
   * For `walk`: how fast the velocity returns to the steered one, in cells a second squared. With it a body has inertia,
   * and can be knocked back. Without it the body goes at once as it is steered.
   */
  readonly friction?: number;
}

/** Cells to `paste`, as read from a file. */
export interface Model {
  /** Its extent in cells, along x, y and z. */
  readonly size: Point;
  /** How many cells are not air. */
  readonly count: number;
  /** The materials that its cells use. */
  readonly materials: readonly Material[];
  /** Visits the cells that are not air. */
  forEach(visit: (x: number, y: number, z: number, material: Material) => void): void;
}

/** An entity, as far as `occupy` needs to know it. */
export interface Occupant {
  readonly id: number;
  readonly generation: number;
  readonly type?: string;
}

/**
 * `empty` is all air. `loading` has not reached this client yet, `absent` is outside the bounds, and `corrupt` cannot
 * be read.
 */
export type ChunkState = "loaded" | "empty" | "loading" | "absent" | "corrupt";

/** The face that a ray or a box ran into. `entity` is set when only its overlay is in the way. */
export interface Contact {
  readonly status: "hit";
  /** The cell that was hit. */
  readonly cell: Point;
  /** Points out of the face that was hit. It is all zeros for a ray that starts inside the cell. */
  readonly normal: Point;
  /** From the start, in cells. */
  readonly distance: number;
  readonly entity?: Occupant;
}

export interface RayOptions {
  /** How far to look, in cells. */
  readonly maxDistance: number;
  /** The flag that stops the ray. Default `"solid"`. */
  readonly stopAt?: Predicate;
}

/** What a ray met. `unknown` means a chunk that is loading or corrupt. */
export type RayResult = Contact | { readonly status: "clear" } | { readonly status: "unknown" };

/** `box` is where the box stopped, `distance` along its motion. */
export type SweepResult =
  | (Contact & { readonly box: Box })
  | { readonly status: "clear" | "unknown"; readonly box: Box; readonly distance: number };

/** Whether an agent can stand in a cell, or else what is in the way. `dynamic` is an entity's overlay. */
export type Verdict =
  "passable" | "solid" | "dynamic" | "clearance" | "unsupported" | "slope" | "fluid" | "hazard" | "unknown";

/** As `Verdict`, or that the move climbs too high or drops too far. */
export type MoveVerdict = Verdict | "step" | "drop";

export interface PathOptions {
  /** At 1, the default, the path is a shortest one. At `w` it is at most `w` times as long, and found sooner. */
  readonly weight?: number;
  /** Past this many the result is `partial`. Default 1,000,000. */
  readonly maxExpansions?: number;
}

/** The result of a search. */
export interface Path {
  /** `partial` met a limit or was cancelled, and `unknown` met a chunk that is loading or corrupt. */
  readonly status: "found" | "partial" | "unreachable" | "unknown";
  /** From the start to the goal, or for `partial` to the nearest cell reached. Otherwise empty. */
  readonly cells: readonly Point[];
  /** The distance along those cells. */
  readonly length: number;
}

/** A search that runs a slice at a time, on the world as it was when it started. */
export interface PathSearch {
  /** Runs at most this many expansions, and gives the result once there is one. */
  advance(expansions: number): Path | undefined;
  /** Frees the search. One that had not finished ends as `partial`. */
  cancel(): void;
  /** Undefined until the search has ended. */
  readonly result: Path | undefined;
  /**
   * Whether the world has changed where the search has looked or, until it ends, between its start and its goal.
   * It still answers afterwards, so it tells a walker when to search again.
   */
  readonly stale: boolean;
}

/** The questions that a world answers. `M` is the game's material names. */
export interface ReadonlyWorld<M extends string = string> {
  /** The world's cells, or undefined for a room without a world. */
  readonly bounds: Box | undefined;
  /** The materials by id. Air is 0. */
  readonly materials: readonly Material<M>[];
  /** The static material of a cell, or undefined when it is not known. */
  get(x: number, y: number, z: number): Material<M> | undefined;
  /** The state of the chunk that holds this cell. Any cell outside the bounds is `absent`. */
  chunkState(x: number, y: number, z: number): ChunkState;
  /** A copy of a chunk's static material ids at `x + 16 * z + 256 * y`, or undefined when it is not known. */
  chunk(cx: number, cy: number, cz: number): Uint16Array | undefined;
  /**
   * The first cell along a ray that has the flag `stopAt`, overlays included.
   *
   * @example const hit = world.raycast(eye, direction, { maxDistance: 6 });
   */
  raycast(from: Point, direction: Point, options: RayOptions): RayResult;
  /** Moves a box until it touches something solid. With `id` and `generation`, it passes through its own overlay. */
  sweep(box: Box & Partial<Occupant>, motion: Point): SweepResult;
  /** Whether the agent can stand with its feet in this cell, or why not. */
  verdict(agent: Agent, x: number, y: number, z: number): Verdict;
  /** Whether the agent can make one move to a neighbouring column, or why not. */
  moveVerdict(agent: Agent, from: Point, to: Point): MoveVerdict;
  /** Searches for a path at once. */
  findPath(agent: Agent, from: Point, to: Point, options?: PathOptions): Path;
  /** Starts a search that `advance` runs in slices. */
  startPath(agent: Agent, from: Point, to: Point, options?: PathOptions): PathSearch;
  /** The world as it is now, unchanging until released. */
  pin(): PinnedWorld<M>;
}

/** A world as it was when `pin` was called. */
export interface PinnedWorld<M extends string = string> extends ReadonlyWorld<M> {
  /** Lets go of the old blocks. Reading afterwards throws `pin_released`. */
  release(): void;
}

/** A world that can be edited. A write outside the bounds throws `out_of_bounds`, and changes nothing. */
export interface World<M extends string = string> extends ReadonlyWorld<M> {
  /** Sets the cell that holds a point. */
  set(x: number, y: number, z: number, name: M | "air"): void;
  /** Sets every cell from `min` to `max`, inclusive. */
  fill(min: Point, max: Point, name: M | "air"): void;
  /** Writes a model's cells with its origin at `at`, and adds the materials whose names are new. */
  paste(model: Model, at: Point): void;
  /** Lays an entity's boxes over the static cells, in place of those it had. */
  occupy(entity: Occupant, boxes: readonly Box[], name: M | "air"): void;
  /** Removes this entity's boxes, and nothing else. */
  vacate(entity: Occupant): void;
}
