// The packed client against a real hub. test_typescript.py compiles and runs it.

import assert from "node:assert/strict";
import process from "node:process";
import test from "node:test";

import { ApiError, MemoryHub, Unreachable, type MemoryRecord } from "memoryhub-client";

const options = { baseUrl: process.env.MEMORYHUB_URL, apiKey: process.env.MEMORYHUB_API_KEY };
const hub = new MemoryHub(options);

type Fault = "lost" | "no wait" | Response;

/** Each fault spoils one request. */
function through(...faults: Fault[]) {
  const sent: string[] = [];
  const faulty: typeof fetch = async (url, request) => {
    const fault = faults[sent.push(String(url)) - 1];
    if (fault instanceof Response) return fault;
    const response = await fetch(fault === "no wait" ? String(url).replace(/wait=[\d.]+/, "wait=0") : url, request);
    if (fault === "lost") throw new TypeError(await response.text());
    return response;
  };
  return { faulty: new MemoryHub({ ...options, fetch: faulty }), sent };
}

test("it waits where the hub answers early, filters and pages", async () => {
  const facts = [1, 2, 3, 4, 5].map((number) => ({ text: `Shelf ${number}`, key: `place-${number}` }));
  const { faulty, sent } = through("no wait");
  const formed = await faulty.observe({ subject: "李 雷&", facts, metadata: { floor: 2 }, wait: 60 });
  assert.deepEqual([formed.status, sent.length], ["done", 2]);

  const found: MemoryRecord[] = [];
  const filter = { subject: "李 雷&", metadata: { floor: { gte: 2 } }, observed_before: new Date(), limit: 2 };
  for await (const memory of hub.iterMemories(filter)) found.push(memory);
  assert.deepEqual(
    found.map((memory) => memory.text),
    facts.map((fact) => fact.text),
  );
});

test("a write whose answer is lost is stored once", async () => {
  const { faulty, sent } = through("lost", new Response(null, { status: 502 }));
  await faulty.observe({ subject: "bob", text: "The kiln cracked." });

  const bob = (await hub.listSubjects()).items.find((each) => each.subject === "bob");
  assert.deepEqual([sent.length, bob?.observations], [3, 1]);
});

test("an edit is sent again only if it cannot have happened", async () => {
  await hub.observe({ subject: "cy", facts: [{ text: "I live in Graz." }], wait: 60 });
  const [{ id }] = (await hub.listMemories({ subject: "cy" })).items;

  await assert.rejects(through("lost").faulty.editMemory(id, { text: "I live in Linz." }), Unreachable);
  const edited = await through(new Response(null, { status: 503 })).faulty.editMemory(id, { text: "I live in Wels." });
  assert.equal(edited.revision, 3);
  assert.equal((await hub.forgetMemory(id)).status, "forgotten");
});

test("a refusal names its cause, and the compiler sees a wrong field first", async () => {
  const { token } = await hub.createToken({ subjects: ["dee"] });
  const refused = (status: number, cause: RegExp) => (error: unknown) =>
    error instanceof ApiError && error.status === status && cause.test(error.detail);

  await assert.rejects(new MemoryHub({ ...options, apiKey: token }).profile({ subject: "cy" }), refused(403, /subject/));
  // @ts-expect-error
  await assert.rejects(hub.recall({ subject: "cy", query: "home", effort: "heroic" }), refused(422, /effort/));
});

test("a signal ends the pause before a retry", async () => {
  const { faulty, sent } = through(new Response(null, { status: 429, headers: { "Retry-After": "60" } }));
  const controller = new AbortController();
  setTimeout(() => controller.abort(), 50);

  await assert.rejects(faulty.getStatus({ signal: controller.signal }), { name: "AbortError" });
  assert.equal(sent.length, 1);
});
