export { signToken, verifyToken } from "./token.ts";
