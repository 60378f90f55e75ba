// mem0's npm client against the hub that the environment names. Any failed assertion ends it with an error.
import assert from "node:assert/strict";
import { MemoryClient } from "mem0ai";

const client = new MemoryClient({ apiKey: process.env.MEM0_API_KEY, host: process.env.MEM0_BASE_URL });
const said = (content, name) => [{ role: "user", content, name }];
const texts = (reply) => reply.results.map((memory) => memory.memory);
const filters = { user_id: "ada" };

const added = await client.add(said("I am allergic to peanuts.", "Wen"), {
  userId: "ada",
  metadata: { priority: 4 },
  source: "VERCEL_AI_SDK",
  timezone: "Asia/Shanghai",
});
assert.equal(added.status, "SUCCEEDED");
for (const userId of ["ada", "ben", "cy"]) {
  await client.add(said("Owns a red canoe"), { userId, infer: false, metadata: { priority: 1 } });
}

const found = await client.search("food allergies", { filters, topK: 1000, source: "OPENCLAW" });
assert.deepEqual([found.results[0].memory, found.results[0].actorId], ["I am allergic to peanuts.", "Wen"]);
const urgent = await client.getAll({ filters: { ...filters, metadata: { priority: { gte: 3 } } } });
assert.deepEqual(texts(urgent), ["I am allergic to peanuts."]);
const second = await client.getAll({ filters, page: 2, pageSize: 1 });
assert.deepEqual([texts(second), second.next], [["Owns a red canoe"], null]);

const canoe = second.results[0].id;
await client.update(canoe, { expirationDate: "2020-01-31" });
assert.deepEqual(texts(await client.getAll({ filters })), ["I am allergic to peanuts."]);
assert.equal((await client.update(canoe, { expirationDate: null })).expirationDate, null);

const pages = [];
for (let page = 1; page <= 3; page++) {
  pages.push((await client.users({ page, pageSize: 2 })).results.map((user) => user.name));
}
assert.deepEqual(pages, [["ada", "ben"], ["cy"], []]);
assert.deepEqual((await client.users({ page: 2 })).results, []);

await client.batchDelete([canoe]);
await client.deleteAll({ userId: "ben" });
await client.deleteUsers();
assert.equal((await client.users()).count, 0);
