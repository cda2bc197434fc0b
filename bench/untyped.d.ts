// What the benchmarks use of modules that are written in JavaScript.

declare module "*/scripts/build-inspector.js" {
  export function buildInspector(): Promise<void>;
}

declare module "*/test/workerd/harness.js" {
  export interface Server {
    readonly pid: number;
    readonly url: string;
    readonly logs: { level: string; event?: string }[];
    readonly miniflare: import("miniflare").Miniflare;
    roomUrl(name: string): string;
    fetch(path: string): Promise<Response>;
    admin(name: string): Promise<import("../src/protocol/inspection.ts").RoomStatus>;
    admin<Result = unknown>(name: string, path: string, body: object): Promise<{ result: Result }>;
    hibernate(name: string): Promise<void>;
    stop(): Promise<void>;
  }

  export function startWorker(options: {
    entry: URL;
    define?: Record<string, string>;
    inspect?: boolean;
  }): Promise<Server>;
  export function until(check: () => unknown, timeoutMs?: number): Promise<unknown>;
}

declare module "fast-voxel-raycast" {
  export default function raycast(
    cellAt: (x: number, y: number, z: number) => number,
    start: readonly number[],
    direction: readonly number[],
    distance: number,
    hit: number[],
    normal: number[],
  ): number;
}

declare module "voxel-aabb-sweep" {
  export default function sweep(
    cellAt: (x: number, y: number, z: number) => number,
    box: { base: readonly number[]; max: readonly number[] },
    motion: readonly number[],
    onHit: () => boolean,
    leavesBoxInPlace: boolean,
  ): number;
}
