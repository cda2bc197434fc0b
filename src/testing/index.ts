export { testRoom } from "./simulation.ts";
