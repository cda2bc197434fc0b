#!/usr/bin/env node
import { program } from "./program.ts";
import { printFailure } from "./terminal.ts";

await program.parseAsync().catch(printFailure);
