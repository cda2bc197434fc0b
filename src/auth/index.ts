export { signToken } from "./token.ts";
