"""An address names things by number or UUID, never by a subject's identifier, which must not outlive an erasure."""

from django.contrib import admin
from django.contrib.auth.views import LogoutView
from django.templatetags.static import static
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView

from memoryhub.console.views import (
    account,
    configuration,
    dashboard,
    editing,
    imports,
    memories,
    metrics,
    observations,
    playground,
    privacy,
    recalls,
    reviews,
    subjects,
)

project_pages = [
    path("", dashboard.dashboard, name="dashboard"),
    path("subjects/", subjects.subjects, name="subjects"),
    path("subjects/<int:subject_id>/", subjects.subject, name="subject"),
    path("subjects/<int:subject_id>/export/", privacy.export, name="export"),
    path("subjects/<int:subject_id>/erase/", privacy.erase, name="erase"),
    path("subjects/<int:subject_id>/erase/preview/", privacy.preview, name="erase_preview"),
    path("memories/", memories.memories, name="memories"),
    path("memories/add/", editing.add, name="add"),
    path("memories/forget/", editing.forget_selected, name="forget_selected"),
    path("memories/<uuid:memory_id>/", memories.memory, name="memory"),
    path("memories/<uuid:memory_id>/edit/", editing.edit, name="edit"),
    path("memories/<uuid:memory_id>/revert/", editing.revert, name="revert"),
    path("memories/<uuid:memory_id>/pin/", editing.pin, name="pin"),
    path("memories/<uuid:memory_id>/unpin/", editing.unpin, name="unpin"),
    path("memories/<uuid:memory_id>/merge/targets/", editing.merge_targets, name="merge_targets"),
    path("memories/<uuid:memory_id>/merge/", editing.merge, name="merge"),
    path("memories/<uuid:memory_id>/forget/", editing.forget, name="forget"),
    path("memories/<uuid:memory_id>/restore/", editing.restore, name="restore"),
    path("memories/<uuid:memory_id>/delete/", editing.delete, name="delete"),
    path("reviews/", reviews.queue, name="reviews"),
    path("reviews/<uuid:review_id>/", reviews.review, name="review"),
    path("reviews/<uuid:review_id>/resolve/", reviews.resolve, name="resolve"),
    path("reviews/<uuid:review_id>/undo/", reviews.undo, name="undo"),
    path("playground/", playground.playground, name="playground"),
    path("recalls/", recalls.recalls, name="recalls"),
    path("recalls/<uuid:recall_id>/", recalls.recall, name="recall"),
    path("recalls/<uuid:recall_id>/judge/", recalls.judge, name="judge"),
    path("recalls/<uuid:recall_id>/replay/", playground.replay, name="replay"),
    path("observations/", observations.observations, name="observations"),
    path("observations/<uuid:observation_id>/", observations.observation, name="observation"),
    path("observations/<uuid:observation_id>/delete/", observations.delete, name="delete_observation"),
    path("decisions/", observations.decisions, name="decisions"),
    path("jobs/", observations.jobs, name="jobs"),
    path("jobs/retry/", observations.retry_all, name="retry_all"),
    path("jobs/<int:job_id>/retry/", observations.retry, name="retry"),
    path("imports/", imports.imports, name="imports"),
    path("imports/upload/", imports.upload, name="upload"),
    path("imports/<uuid:import_id>/", imports.progress, name="import"),
    path("privacy/", privacy.privacy, name="privacy"),
    path("privacy/look-up/", privacy.look_up, name="look_up"),
    path("privacy/erasures/<uuid:erasure_id>/", privacy.erasure, name="erasure"),
    path("settings/keys/", configuration.keys, name="keys"),
    path("settings/keys/<int:key_id>/revoke/", configuration.revoke, name="revoke"),
    path("settings/policy/", configuration.policy, name="policy"),
    path("settings/policy/reset/", configuration.reset_policy, name="reset_policy"),
    path("settings/llm/", configuration.llm, name="llm"),
    path("audit/", configuration.audit_trail, name="audit"),
]

pages: list[URLPattern | URLResolver] = [
    path("", account.home, name="home"),
    path("login/", account.login, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", account.change_password, name="password"),
    path("password/changed/", account.password_changed, name="password_changed"),
    path("preferences/", account.set_preferences, name="preferences"),
    path("projects/<int:project_id>/", include(project_pages)),
]

urlpatterns = [
    path("admin/", admin.site.urls),
    path("favicon.ico", RedirectView.as_view(url=static("console/logo.svg"))),
    path("metrics", metrics.metrics),
    path("", include((pages, "console"))),
]
