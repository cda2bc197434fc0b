import { createApp, roomObject } from "edgeroom/worker";
import { arenaRules } from "./arena.ts";

/** Defined when the Worker is bundled. */
declare const RADIUS: number;

export const Room = roomObject(arenaRules(RADIUS));
export default createApp({ binding: "ROOMS", guests: true });
