"""The function that runs each job."""

from collections.abc import Callable

from django.utils.module_loading import import_string

from memories.jobs.lease import Lease
from memories.jobs.names import JobName
from memories.jobs.runner import Handlers

_PATHS = {
    JobName.EPISODES: "memories.episodes.store.form_episodes",
    JobName.REPROCESS: "lifecycle.maintenance.reprocess.reprocess_next_subject",
    JobName.SUMMARIZE: "memories.summaries.summarize.summarize_session",
    JobName.RECOMPUTE: "memories.history.state.recompute_when_due",
    JobName.REDERIVE: "lifecycle.consolidation.consolidate.rederive",
    JobName.MAINTAIN: "lifecycle.maintenance.maintain.maintain_subject",
    JobName.RETAIN: "lifecycle.maintenance.retention.apply_retention",
    JobName.ERASE: "lifecycle.privacy.erasure.job.run_erasure",
    JobName.IMPORT: "memoryhub.integrations.imports.uploads.run_import",
    JobName.CLEAR_CACHE: "lifecycle.privacy.deletion.caches.clear_cache",
    JobName.EMBED: "memories.history.indexing.embed_entries",
    JobName.INDEX: "lifecycle.export.resume.index_loaded",
    JobName.SEGMENT: "retrieval.scan.build.build_segments",
}
_FORMING = ("lifecycle.privacy.chat_commands.obey", "lifecycle.privacy.excluded_topics.delete_excluded")


def _lazily(path: str, *arguments: str) -> Callable[[Lease], None]:
    return lambda lease: import_string(path)(lease, *map(import_string, arguments))


HANDLERS: Handlers = {
    JobName.FACTS: _lazily("memories.formation.form_facts", *_FORMING),
    JobName.LOCAL_FACTS: _lazily("memories.formation.form_facts_locally", *_FORMING),
    **{name: _lazily(path) for name, path in _PATHS.items()},
}
