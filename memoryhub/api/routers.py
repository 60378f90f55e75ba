"""The sections of the API. All methods of one path must sit on one router, so the routers are shared."""

from ninja import Router

observations = Router(tags=["Observations"])
recall = Router(tags=["Recall"])
memories = Router(tags=["Memories"])
subjects = Router(tags=["Subjects"])
reviews = Router(tags=["Reviews"])
privacy = Router(tags=["Privacy"])
events = Router(tags=["Changes and webhooks"])
policy = Router(tags=["Policy"])
tokens = Router(tags=["Tokens"])

ALL = (observations, recall, memories, subjects, reviews, privacy, events, policy, tokens)
