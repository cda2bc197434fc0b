export { useEntities, useEntity } from "./use-entities.ts";
export { useEvent } from "./use-event.ts";
export { useRoom } from "./use-room.ts";
