import { roomObject } from "edgeroom/worker";
import { rulesFor } from "./game.js";

export { app as default } from "../app.js";
export const Room = roomObject(rulesFor);
