"""An application that follows the change feed, and keeps a copy of the memories by it alone."""

MIRRORED = ("subject", "revision", "text", "status", "outdated", "pinned", "type", "key", "topic", "scope", "metadata")


def mirrored(memory):
    return {name: memory[name] for name in (*MIRRORED, "valid_until")}


def all_items(get, path, **query):
    page = get(path, **query)
    return page["items"] + (all_items(get, path, **query | {"cursor": page["next"]}) if page["next"] else [])


class Follower:
    """`caller` has the `request` and `get` of a `Hub`."""

    def __init__(self, caller, **query):
        self.caller, self.query = caller, query
        self.seen, self.copies, self.owners = [], {}, {}

    def read(self):
        """The changes since the last call."""
        page = self.caller.get("/changes", **self.query)
        self.query["cursor"] = page["next"]
        self.seen += page["items"]
        return page["items"] + (self.read() if page["items"] else [])

    def types_of(self, memory_id):
        """What has happened to this memory since the last call."""
        return [change["type"] for change in self.read() if change["memory_id"] == str(memory_id)]

    def catch_up(self):
        for change in self.read():
            memory_id = change["memory_id"]
            if change["type"] == "erased":
                self.copies = {pk: copy for pk, copy in self.copies.items() if self.owners[pk] != change["subject_id"]}
            elif (fetched := self.caller.request("GET", f"/memories/{memory_id}")).status_code == 200:
                self.copies[memory_id], self.owners[memory_id] = mirrored(fetched.json()), change["subject_id"]
            else:
                assert fetched.status_code == 404
                self.copies.pop(memory_id, None)

    def assert_in_step(self):
        self.catch_up()
        assert self.copies == {memory["id"]: mirrored(memory) for memory in all_items(self.caller.get, "/memories")}
