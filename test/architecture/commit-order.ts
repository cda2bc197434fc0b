// Checked by the compiler, and never run: nothing can leave the room before its tick is committed (ST1).
import type { Actions } from "../../src/room/jobs/actions.ts";
import type { Tasks } from "../../src/room/jobs/tasks.ts";
import type { Persister } from "../../src/room/persistence/persister.ts";
import type { TickNews } from "../../src/room/replication/frame-planner.ts";
import type { Replicator } from "../../src/room/replication/replicator.ts";

declare const changes: TickNews & { answers: []; attempts: [] };
declare const persister: Persister;
declare const replicator: Replicator;
declare const actions: Actions;
declare const tasks: Tasks;

const committed = persister.commit(changes);
replicator.publish(committed);
actions.answer(committed);
tasks.start(committed);

// @ts-expect-error
replicator.publish(changes);
// @ts-expect-error
actions.answer(changes);
// @ts-expect-error
tasks.start(changes);
