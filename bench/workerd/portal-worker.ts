import { createApp, roomObject } from "edgeroom/worker";
import { rules } from "./portal.ts";

export const Room = roomObject(rules);
export default createApp({ binding: "ROOMS", guests: true });
