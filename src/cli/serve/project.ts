import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { Worker } from "node:worker_threads";
import type { Values } from "../../base/data.ts";
import { messageOf, RoomError } from "../../base/errors.ts";
import { isFile, readBytes } from "../disk.ts";
import { WRANGLER_CONFIGS } from "../secrets.ts";
import { writeModules } from "./modules.ts";

/** A wrangler config, as wrangler has checked and completed it, with whole paths. */
export interface ProjectSettings extends Values {
  vars: Values;
  secrets?: { required?: string[] };
  assets?: { directory?: string };
  durable_objects: { bindings: Values[] };
}

/** Where the Worker's main module and the copy of its assets are, and the bindings that it expects. */
export interface WorkerBuild {
  main: string;
  assets: string;
  bindings: { name: string; type: string }[];
}

/** A folder with a wrangler config, and the wrangler and workerd that are installed there. */
export class Project {
  readonly workerd: string;
  private readonly wrangler: string;
  private readonly config: string;
  private readonly folder: string;
  private readonly env: string | undefined;
  private readonly signal: AbortSignal;

  constructor(folder: string, env: string | undefined, signal: AbortSignal) {
    const config = WRANGLER_CONFIGS.map((name) => join(folder, name)).find(isFile);
    if (!config) throw new RoomError("no_project", `${folder} has no wrangler.toml: give serve a project's folder.`);
    try {
      this.wrangler = createRequire(config).resolve("wrangler");
      this.workerd = createRequire(this.wrangler)("workerd").default;
    } catch (cause) {
      const advice = `run \`npm install --include=dev\` in ${folder}`;
      throw new RoomError("no_wrangler", `serve needs the project's wrangler and its workerd: ${advice}.`, { cause });
    }
    this.config = config;
    this.folder = folder;
    this.env = env;
    this.signal = signal;
  }

  async settings(): Promise<ProjectSettings> {
    const script = new URL(`read-settings${extname(import.meta.url)}`, import.meta.url);
    const thread = new Worker(script, { workerData: { config: this.config, env: this.env } });
    try {
      const settings: ProjectSettings = JSON.parse((await once(thread, "message"))[0]);
      if (settings.assets?.directory) settings.assets.directory = resolve(this.folder, settings.assets.directory);
      return settings;
    } catch (error) {
      throw new RoomError("build_failed", `Mend ${this.config}: ${stripVTControlCharacters(messageOf(error))}`);
    } finally {
      await thread.terminate();
    }
  }

  /** The assets are copied, so that a later build cannot give players a page that is newer than the running Worker. */
  async build({ assets }: ProjectSettings, into: string): Promise<WorkerBuild> {
    const upload = await this.dryRun(join(into, "upload"));
    const [modules, copy] = [join(into, "worker"), join(into, "assets")];
    await writeModules(upload, modules);
    if (assets?.directory) cpSync(assets.directory, copy, { recursive: true, dereference: true });
    const { main_module: main, bindings } = JSON.parse(String(upload.get("metadata")));
    return { main: join(modules, main), assets: copy, bindings };
  }

  /** What `wrangler deploy` would send. Its errors go to standard error as they are, since they show the lines at fault. */
  private async dryRun(file: string): Promise<FormData> {
    const options = ["--dry-run", "--config", this.config, "--outfile", file];
    if (this.env !== undefined) options.push(`--env=${this.env}`);
    const child = spawn(process.execPath, [this.wrangler, "deploy", ...options], {
      cwd: this.folder,
      env: { ...process.env, WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" },
      stdio: ["ignore", 2, 2],
      signal: this.signal,
    });
    const [code] = await once(child, "exit").finally(() => this.signal.throwIfAborted());
    if (code !== 0) throw new RoomError("build_failed", "wrangler could not build the project: see its output above.");
    const body = readBytes(file);
    rmSync(file);
    const boundary = body.toString("latin1", "--".length, body.indexOf("\r"));
    const headers = { "Content-Type": `multipart/form-data; boundary=${boundary}` };
    return new Response(new Uint8Array(body), { headers }).formData();
  }
}
