import { roomObject } from "edgeroom/worker";
import { rules } from "./game.js";

export { app as default } from "../app.js";
export const Room = roomObject(rules);
