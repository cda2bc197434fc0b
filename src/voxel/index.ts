export { rayBox } from "./ray.ts";
export type { Agent, Box, Material, Model, Point, ReadonlyWorld, World } from "./types.ts";
export { walk } from "./walk.ts";
export { createWorld } from "./world.ts";
