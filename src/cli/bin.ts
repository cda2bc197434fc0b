#!/usr/bin/env node
import { messageOf, RoomError } from "../base/errors.ts";
import { program } from "./program.ts";
import { oneLine } from "./terminal.ts";

try {
  await program.parseAsync();
} catch (error) {
  const message = messageOf(error);
  const code = error instanceof RoomError && error.code !== message ? `${error.code}: ` : "";
  console.error(oneLine(`error: ${code}${message}`));
  process.exitCode = 1;
}
