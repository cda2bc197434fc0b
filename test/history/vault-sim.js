import { testRoom } from "edgeroom/testing";
import { vaultRules } from "./vault.js";

export const vault = (options, seed) => testRoom(vaultRules(options), { seed, strict: true });
export const nowOf = (sim) => sim.run((room) => room.now);
