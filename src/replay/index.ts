export { openReplay } from "./player.ts";
export type { Replay } from "./types.ts";
