"""One of the project's topics with a sentence to try it on, and the instructions for the LLM."""

from django import forms
from django.utils.translation import gettext_lazy as _

from memories.inputs import MAX_IDENTIFIER_LENGTH, parse
from memories.policy.topics import MAX_EXAMPLES, MAX_INSTRUCTIONS_LENGTH, MAX_SENTENCE_LENGTH, CustomTopic
from memories.projects.topic_change import ListedTopic
from memoryhub.console.forms.actions import StatementField

MAX_SAMPLE_LENGTH = 1000


class TopicForm(forms.Form):
    version = forms.CharField(required=False, widget=forms.HiddenInput)
    name = forms.CharField(label=_("Name"), max_length=MAX_IDENTIFIER_LENGTH, required=False)
    description = forms.CharField(label=_("Description"), max_length=MAX_SENTENCE_LENGTH, required=False)
    examples = forms.CharField(
        label=_("Examples"),
        help_text=_("One on each line, as your users would say it. Give five or more, and vary the wording."),
        required=False,
        widget=forms.Textarea({"rows": 6}),
    )
    single_valued = forms.BooleanField(label=_("One value at a time: a new one replaces the old"), required=False)
    excluded = forms.BooleanField(label=_("Never keep: delete what is said on this topic"), required=False)
    sample = forms.CharField(
        label=_("A sentence to try"),
        help_text=_("It is read with all the topics, and with this one as it stands here. Nothing is stored."),
        max_length=MAX_SAMPLE_LENGTH,
        required=False,
    )

    @classmethod
    def of(cls, listed: ListedTopic) -> "TopicForm":
        own = {"version": listed.version, "excluded": listed.excluded, "examples": "\n".join(listed.topic.examples)}
        return cls(initial=listed.topic.model_dump() | own)

    def clean_examples(self) -> list[str]:
        examples = list(filter(None, map(str.strip, self.cleaned_data["examples"].splitlines())))
        if len(examples) > MAX_EXAMPLES or any(len(example) > MAX_SENTENCE_LENGTH for example in examples):
            limits = {"count": MAX_EXAMPLES, "length": MAX_SENTENCE_LENGTH}
            raise forms.ValidationError(_("Give at most %(count)s examples, of %(length)s characters each.") % limits)
        return examples

    @property
    def topic(self) -> ListedTopic:
        fields = {name: self.cleaned_data[name] for name in CustomTopic.model_fields}
        return ListedTopic(parse(CustomTopic, fields), self.cleaned_data["excluded"])


class InstructionsForm(forms.Form):
    instructions = StatementField(
        rows=4,
        label=_("Instructions for the LLM"),
        help_text=_("Added to its prompt for extraction, with the topics. The local models do not read them."),
        max_length=MAX_INSTRUCTIONS_LENGTH,
        required=False,
    )
    # What the page showed.
    seen = forms.JSONField(required=False, widget=forms.HiddenInput)

    @classmethod
    def of(cls, instructions: str) -> "InstructionsForm":
        return cls(initial={"instructions": instructions, "seen": {"instructions": instructions}})

    def clean_seen(self) -> object:
        return seen if isinstance(seen := self.cleaned_data["seen"], dict) else {"instructions": ""}
