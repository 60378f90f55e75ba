from django import forms
from django.utils.translation import gettext_lazy as _

from memories.models import ChangeType
from memoryhub.webhooks.models import MAX_URL_LENGTH


class WebhookForm(forms.Form):
    url = forms.CharField(
        label=_("Endpoint URL"),
        max_length=MAX_URL_LENGTH,
        widget=forms.URLInput({"placeholder": "https://example.com/hooks/memory", "autocomplete": "off"}),
    )
    # A type is shown as the word that a receiver's code will see.
    types = forms.MultipleChoiceField(
        label=_("Changes to send"),
        choices=[(name.value, name.value) for name in ChangeType],
        initial=list(ChangeType),
        widget=forms.CheckboxSelectMultiple,
    )


class PauseForm(forms.Form):
    paused = forms.BooleanField(required=False)


class RetryForm(forms.Form):
    skip = forms.BooleanField(required=False)
