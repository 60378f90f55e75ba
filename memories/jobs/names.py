from enum import StrEnum


class JobName(StrEnum):
    """`memoryhub.handlers` maps each to its function, so that a package can ask for work that lies above it."""

    EPISODES = "episodes"
    FACTS = "facts"
    SUMMARIZE = "summarize"
    SETTLE = "settle"
    REDERIVE = "rederive"
    MAINTAIN = "maintain"
    RETAIN = "retain"
    ERASE = "erase"
    CLEAR_CACHE = "clear_cache"
    INDEX = "index"
    IMPORT = "import"
