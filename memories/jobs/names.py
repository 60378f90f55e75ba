"""The names of the jobs, as stored in the job table."""

from enum import StrEnum


class JobName(StrEnum):
    """`memoryhub.handlers` maps each to its function, so that a package can queue a job of a higher layer."""

    EPISODES = "episodes"
    FACTS = "facts"
    LOCAL_FACTS = "local_facts"
    REPROCESS = "reprocess"
    SUMMARIZE = "summarize"
    RECOMPUTE = "settle"
    REDERIVE = "rederive"
    MAINTAIN = "maintain"
    RETAIN = "retain"
    ERASE = "erase"
    CLEAR_CACHE = "clear_cache"
    EMBED = "embed"
    INDEX = "index"
    SEGMENT = "segment"
    IMPORT = "import"
