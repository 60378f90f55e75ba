from collections import Counter
from typing import Annotated

from pydantic import AfterValidator, Field, StrictBool

from memories.inputs import AnyText, Identifier, Input, Text

MAX_TOPICS = 32
MAX_EXAMPLES = 20
MAX_SENTENCE_LENGTH = 500
MAX_INSTRUCTIONS_LENGTH = 4000


class CustomTopic(Input):
    name: Identifier
    description: Annotated[AnyText, Field(max_length=MAX_SENTENCE_LENGTH)] = ""
    examples: tuple[Annotated[Text, Field(max_length=MAX_SENTENCE_LENGTH)], ...] = Field(
        (), max_length=MAX_EXAMPLES, description="Sentences on the topic, as users would say them. Five will do."
    )
    single_valued: StrictBool = Field(False, description="A speaker's new value replaces their old one.")


def _named_once(topics: tuple[CustomTopic, ...]) -> tuple[CustomTopic, ...]:
    if any(count > 1 for count in Counter(topic.name for topic in topics).values()):
        raise ValueError("two topics have the same name")
    return topics


Topics = Annotated[tuple[CustomTopic, ...], Field(max_length=MAX_TOPICS), AfterValidator(_named_once)]
Instructions = Annotated[AnyText, Field(max_length=MAX_INSTRUCTIONS_LENGTH)]
