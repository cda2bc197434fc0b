import { createApp, roomObject } from "edgeroom/worker";
import { vaultRules } from "./vault.js";

export const Room = roomObject(vaultRules());
export default createApp({ binding: "ROOMS", guests: true });
