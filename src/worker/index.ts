export { createApp } from "./app.ts";
export { Directory, roomObject } from "./objects.ts";
