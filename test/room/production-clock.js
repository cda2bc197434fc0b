// Has the room's tests run a second time, on a clock that behaves as Cloudflare's does.
import { VirtualObject } from "../../src/testing/virtual-object.ts";

VirtualObject.clock = "production";
