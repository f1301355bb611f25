// Runs the built program, in a folder that goes when the tests end.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const program = process.env.ALLOCSIM ?? path.join(root, "build/release/allocsim");

const folder = mkdtempSync(path.join(tmpdir(), "allocsim-pages-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const scratch = (...names) => path.join(folder, ...names);
export const sample = (name) => path.join(root, "traces/samples", name);

/** Text that would do harm as markup, a script, a template's slot, Markdown or a formula. */
export const HOSTILE = `=1+1 </script><script>alert(1)</script><!-- <img src=x onerror="alert(2)"> '**b**' {{data}} $& &amp;`;

export function run(args, env = {}) {
  const options = { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 28, env: { ...process.env, ...env } };
  return spawnSync(program, args.map(String), options);
}

/** The command's JSON. It may have a finding. */
export function json(args, env = {}) {
  const { status, stdout, stderr } = run([...args, "--json"], env);
  assert.ok(status === 0 || status === 1, stderr);
  return JSON.parse(stdout);
}

let pages = 0;

/** Runs `replay` or `compare`, for its page and its JSON. */
export function pageOf(args, env = {}) {
  const file = scratch(`page-${pages++}.html`);
  return { file, report: json([...args, "--html", file], env) };
}

/** What `--at` says of those events, in order. */
export function momentsAt(args, events) {
  return json([...args, ...events.flatMap((event) => ["--at", event])]).explanation.at;
}

/** An event may be given as its line. */
export function writeTrace(name, events) {
  writeFileSync(
    scratch(name),
    events.map((event) => `${typeof event === "string" ? event : JSON.stringify(event)}\n`).join(""),
  );
  return scratch(name);
}

export function generate(workload, events) {
  const file = scratch(`${workload.replace(/\W/g, "-")}-${events}.jsonl`);
  json(["gen", workload, "--events", events, "-o", file]);
  return file;
}
