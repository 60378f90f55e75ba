"""The page on which a project's topics are edited and tried."""

import json

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from memories.errors import Conflict, Invalid, Outage
from memories.extraction.trial import Trial, try_topics
from memories.projects.policy_change import StalePolicy, change_settings
from memories.projects.topic_change import change_topic, policy_with, topics_of
from memoryhub.console.access import GET_OR_POST, ConsoleRequest, go_to, needs
from memoryhub.console.forms.topics import InstructionsForm, TopicForm
from memoryhub.console.roles import Ability
from memoryhub.console.words import explain


@needs(Ability.CONFIGURE, GET_OR_POST)
def topics(request: ConsoleRequest) -> HttpResponse:
    policy, action, trial = request.project.policy, request.POST.get("action"), None
    chosen = next((one for one in topics_of(policy) if one.version == request.GET.get("topic")), None)
    form = TopicForm.of(chosen) if chosen else TopicForm()
    guidance = InstructionsForm.of(policy.instructions)

    if action == "instruct" and _instruct(request, guidance := InstructionsForm(request.POST.dict())):
        return _saved(request)
    if action in ("try", "save", "remove") and (form := TopicForm(request.POST.dict())).is_valid():
        try:
            if action == "try":
                trial = _try(request, form)
            elif action == "save" and not form.cleaned_data["name"]:
                form.add_error("name", _("Give the topic a name."))
            else:
                new = form.topic if action == "save" else None
                change_topic(request.project, new, form.cleaned_data["version"], actor=request.actor)
                return _saved(request)
        except Conflict as error:
            form.add_error(None, explain(error))
            _offer_to_replace(request, form)
        except (Invalid, Outage) as error:
            form.add_error(None, explain(error))
    context = {"topics": list(topics_of(request.project.policy)), "form": form, "guidance": guidance, "trial": trial}
    return render(request, "console/topics.html", context)


def _instruct(request: ConsoleRequest, form: InstructionsForm) -> bool:
    if not form.is_valid():
        return False
    text, seen = form.cleaned_data["instructions"], form.cleaned_data["seen"]
    try:
        change_settings(request.project, {"instructions": text}, seen=seen, actor=request.actor)
    except StalePolicy as stale:
        form.data["seen"] = json.dumps(stale.current)  # type: ignore[index]
        told = _("Somebody else has changed this to %(value)s. Save again to replace that with yours.")
        form.add_error("instructions", told % {"value": f"“{stale.current['instructions']}”"})
        return False
    except Invalid as error:
        form.add_error("instructions", explain(error))
        return False
    return True


def _offer_to_replace(request: ConsoleRequest, form: TopicForm) -> None:
    """The form now stands for the topic that has its name or, if there is none, for a new one."""
    name = form.cleaned_data["name"]
    theirs = next((one for one in topics_of(request.project.policy) if one.topic.name == name), None)
    form.data["version"] = theirs.version if theirs else ""  # type: ignore[index]
    if theirs:
        now = " · ".join(filter(None, (theirs.topic.description, *theirs.topic.examples)))
        told = _("Somebody else has changed this to %(value)s. Save again to replace that with yours.")
        form.add_error(None, told % {"value": f"“{now}”"})


def _try(request: ConsoleRequest, form: TopicForm) -> Trial | None:
    given, policy = form.cleaned_data, request.project.policy
    if not given["sample"]:
        form.add_error("sample", _("Type a sentence to try."))
        return None
    return try_topics(policy_with(policy, form.topic, given["version"]) if given["name"] else policy, given["sample"])


def _saved(request: ConsoleRequest) -> HttpResponse:
    messages.success(request, _("The policy was saved."))
    return go_to(request, "topics")
