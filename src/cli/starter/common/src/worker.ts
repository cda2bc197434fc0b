// worker.ts
import { createApp, roomObject } from "edgeroom/worker";
import { rules } from "./rules.ts";

export { Directory } from "edgeroom/worker";
export const Room = roomObject(rules);
export default createApp({ binding: "ROOMS", directory: "DIRECTORY", guests: true });
