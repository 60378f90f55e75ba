"""Which function does each job."""

from collections.abc import Callable

from django.utils.module_loading import import_string

from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.runner import Handlers

_PATHS = {
    JobName.EPISODES: "memories.formation.episodes.form_episodes",
    JobName.FACTS: "memories.formation.facts.form_facts",
    JobName.SUMMARIZE: "memories.formation.summaries.summarize_session",
    JobName.SETTLE: "memories.settle.settle_when_due",
    JobName.REDERIVE: "lifecycle.consolidate.rederive",
    JobName.MAINTAIN: "lifecycle.maintain.maintain_subject",
    JobName.RETAIN: "lifecycle.retention.apply_retention",
    JobName.ERASE: "lifecycle.erasure.run_erasure",
    JobName.IMPORT: "memoryhub.integrations.imports.uploads.run_import",
    JobName.CLEAR_CACHE: "lifecycle.deletion.caches.clear_cache",
    JobName.INDEX: "lifecycle.export.resume.index_loaded",
}


def _lazily(path: str) -> Callable[[Lease], None]:
    return lambda lease: import_string(path)(lease)


HANDLERS: Handlers = {name: _lazily(path) for name, path in _PATHS.items()}
