export type { ClientEntity } from "../schema/infer.ts";
export { joinOrCreate, listRooms } from "./api/directory.ts";
export { join } from "./api/join.ts";
export type { ClientRoom, JoinOptions } from "./api/types.ts";
