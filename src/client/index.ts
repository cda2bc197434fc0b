export type { ClientEntity } from "../schema/infer.ts";
export { joinOrCreate, listRooms } from "./directory.ts";
export { join } from "./join.ts";
export type { ClientRoom } from "./types.ts";
