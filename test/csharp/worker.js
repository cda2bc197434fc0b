import { createApp, roomObject } from "edgeroom/worker";
import { rules } from "../conformance/game.js";

export { Directory } from "edgeroom/worker";
export const Room = roomObject(rules);
export default createApp({ binding: "ROOMS", directory: "DIRECTORY", guests: true });
