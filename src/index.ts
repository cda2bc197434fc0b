export { RoomError } from "./base/errors.ts";
export type { Player, Room } from "./room/options.ts";
export { defineRoom } from "./room/rules.ts";
export { t } from "./schema/fields.ts";
export { defineGame, defineMove } from "./schema/game.ts";
export type { Entity } from "./schema/infer.ts";
export type { Ref } from "./schema/spec.ts";
