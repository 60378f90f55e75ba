from tests.support.hub import Hub

ALL = ["read", "write", "erase"]


def with_token(hub, *subjects, permissions=ALL, **options):
    """A caller like `hub`, who holds a subject token. Its `id` is the token's."""
    made = hub.post("/tokens", {"subjects": subjects, "permissions": permissions, **options})
    holder = Hub(hub.project, made["token"])
    holder.id = made["id"]
    return holder
