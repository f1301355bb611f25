import assert from "node:assert/strict";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { json, pageOf, run, sample, scratch } from "./program.js";

const TRACE = sample("two_queues.jsonl");

test("a page has the same bytes wherever the trace lies and for any --jobs, and leaves the report as it is", () => {
  copyFileSync(TRACE, scratch("two_queues.jsonl"));
  const first = pageOf(["compare", TRACE, "--jobs", 1]);
  const second = pageOf(["compare", "two_queues.jsonl", "--jobs", 4]);
  assert.equal(readFileSync(first.file, "utf8"), readFileSync(second.file, "utf8"));
  assert.equal(run(["compare", TRACE, "--html", "-"]).stdout, readFileSync(first.file, "utf8"));
  assert.deepEqual(first.report, json(["compare", TRACE]));
});

for (const command of ["replay", "compare"]) {
  test(`${command} refuses a bad --html before it reads the trace`, () => {
    const refusal = (args, status, message) => {
      const result = run([command, ...args]);
      assert.equal(result.status, status);
      assert.match(result.stderr, message);
    };
    copyFileSync(TRACE, scratch("input.jsonl"));
    refusal(["input.jsonl", "--html", "./input.jsonl"], 2, /would replace the input/);
    assert.deepEqual(readFileSync(scratch("input.jsonl")), readFileSync(TRACE));
    refusal(["absent.jsonl", "--html", "no/folder/page.html"], 3, /cannot write no\/folder/);
    refusal(["absent.jsonl", "--html", "-", "--json"], 2, /both need standard output/);
    refusal(["absent.jsonl", "--html", "left.html"], 2, /absent\.jsonl/);
    assert.ok(!existsSync(scratch("left.html")));
  });
}

test("--html and --placements cannot share a file", () => {
  assert.equal(run(["replay", TRACE, "--html", "both", "--placements", "./both"]).status, 2);
});
