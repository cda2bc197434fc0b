export { type TestRoom, testRoom } from "./simulation.ts";
