import { createApp, roomObject } from "edgeroom/worker";
import { planeRules } from "../rooms/edgeroom-game.ts";
import type { Workload } from "../rooms/plane.ts";

/** Defined when the Worker is bundled. */
declare const WORKLOAD: Workload;

export const Room = roomObject(planeRules(WORKLOAD));
export default createApp({ binding: "ROOMS", guests: true });
