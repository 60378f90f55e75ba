"""The extraction model's input: a message after the turns that came before it. Training and serving share this."""

from dataclasses import dataclass

from tokenizers import Tokenizer

from memories.text.spans import Span

# Of an earlier message of the speaker, the start says what it was for. Of the other side's, the end holds the question.
OWN_TURN_TOKENS = 24
OTHER_TURN_TOKENS = 28
MESSAGE_TOKENS = 160
# Only this much of an earlier turn is tokenized.
TURN_CHARS = 200


@dataclass(frozen=True, slots=True)
class ChatContext:
    # The speaker's message that began a role-play that is still going on.
    opener: str = ""
    # The speaker's previous message, or the start of this one where it is read in several windows.
    previous: str = ""
    # What the other side said just before.
    prompt: str = ""
    # The text is a document that an application stored, and not chat.
    document: bool = False


@dataclass(frozen=True, slots=True)
class ModelInput:
    ids: list[int]
    # Where the message's tokens lie among `ids`, and the characters of each.
    message: slice
    offsets: list[Span]


def encode(text: str, context: ChatContext, tokenizer: Tokenizer) -> ModelInput:
    def ids_of(words: str) -> list[int]:
        return list(tokenizer.encode(words, add_special_tokens=False).ids)

    start, separator = tokenizer.encode("").ids
    ids = [start, *ids_of("document")] if context.document else [start]
    for turn in filter(None, (context.opener, context.previous)):
        ids += ids_of(f"me: {turn[:TURN_CHARS]}")[:OWN_TURN_TOKENS]
    if context.prompt:
        ids += ids_of("them:") + ids_of(context.prompt[-TURN_CHARS:])[-OTHER_TURN_TOKENS:]
    ids.append(separator)

    message = tokenizer.encode(text, add_special_tokens=False)
    message.truncate(MESSAGE_TOKENS)
    place = slice(len(ids), len(ids) + len(message))
    return ModelInput([*ids, *message.ids, separator], place, [Span(*offset) for offset in message.offsets])
