"""The sections of the API. All methods of one path must sit on one router, so the routers are shared."""

from ninja import Router

observations = Router(tags=["Observations"])
recall = Router(tags=["Recall"])
memories = Router(tags=["Memories"])
subjects = Router(tags=["Subjects"])
reviews = Router(tags=["Reviews"])
privacy = Router(tags=["Privacy"])

ALL = (observations, recall, memories, subjects, reviews, privacy)
