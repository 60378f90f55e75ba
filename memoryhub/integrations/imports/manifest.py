"""The manifest that Claude sends for an export. It only links the zips, and its links need the user's own sign-in."""

from contextlib import closing
from pathlib import Path

from memories.errors import Invalid
from memoryhub.integrations.imports.source import ImportFile
from memoryhub.integrations.imports.zips import EXPORT_PART

ONLY_LINKS = (
    "This is the manifest of a Claude export, which holds only links. Download the conversations and memories zips "
    "that it lists, and import those."
)
MAX_MANIFEST_BYTES = 1024 * 1024


def listed_parts(record: object) -> list[str] | None:
    """The names of the zips that hold conversations or memories. None if this is no manifest."""
    files = record.get("data_files") if isinstance(record, dict) else None
    if not (isinstance(files, list) and any(isinstance(file, dict) and "export_url" in file for file in files)):
        return None
    names = (file.get("filename") for file in files if isinstance(file, dict))
    return sorted({name for name in names if isinstance(name, str) and EXPORT_PART.fullmatch(name)})


def parts_beside(path: Path, source: ImportFile) -> list[Path] | None:
    """The zips that a manifest lists, which must all be in its folder. None for any other file."""
    if source.size > MAX_MANIFEST_BYTES or source.is_own_export():
        return None
    with closing(source.records()) as records:
        names = listed_parts(next((record.value for record in records), None))
    if not names:
        return None
    if missing := [name for name in names if not path.with_name(name).is_file()]:
        raise Invalid("file", f"download {', '.join(missing)} from the manifest's links into its folder")
    return [path.with_name(name) for name in names]
