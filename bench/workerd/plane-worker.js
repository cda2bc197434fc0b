import { createApp, roomObject } from "edgeroom/worker";
import { planeRules } from "../rooms/edgeroom-game.ts";

export const Room = roomObject(planeRules(WORKLOAD));
export default createApp({ binding: "ROOMS", guests: true });
