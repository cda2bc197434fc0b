// The smithy, with a clock that can be put back, so that a room can have a past without a test waiting for one.
import app from "./smithy-worker.js";

export { Room } from "./smithy-worker.js";

const realNow = Date.now;

export default app.post("/clock/:agoMs", (c) => {
  const agoMs = Number(c.req.param("agoMs"));
  Date.now = () => realNow() - agoMs;
  return c.body(null);
});
