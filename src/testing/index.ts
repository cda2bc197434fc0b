export { testRooms } from "./rooms.ts";
export { type TestRoom, testRoom } from "./simulation.ts";
