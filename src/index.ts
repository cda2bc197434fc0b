export { RoomError } from "./base/errors.ts";
export { defineRoom, type RoomOf, type Rules } from "./room/api/define-room.ts";
export type { Player, Room } from "./room/api/types.ts";
export { t } from "./schema/fields.ts";
export { defineGame } from "./schema/game.ts";
export type { Entity, Game } from "./schema/infer.ts";
export { defineCommands, defineMotion, defineMove, type SharedPlayer, type SharedRoom } from "./schema/prediction.ts";
export type { Ref } from "./schema/spec.ts";
